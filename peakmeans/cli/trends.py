"""What the command line says about dates and groups."""

from local_core.engine.progress import log
from local_core.trends.analysis import Trends
from local_core.trends.findings import Finding

_MOST_FINDINGS = 5


def report_trends(trends: Trends) -> None:
    if timeline := trends.timeline:
        names = timeline.names[timeline.usual]
        undated = f" Documents without a date: {timeline.n_undated:,}." if timeline.n_undated else ""
        last = names[-1] + ", which is incomplete" * bool(timeline.is_partial[timeline.usual][-1])
        log.info("trends.csv counts the topics by %s, from %s to %s.%s", timeline.period, names[0], last, undated)
    for table in trends.groups:
        if (n_counted := table.totals.sum()) < trends.n_documents:
            message = 'warning: groups.csv counts %s of %s documents by "%s". The others were read without that column.'
            log.warning(message, f"{n_counted:,}", f"{trends.n_documents:,}", table.column)
    if trends.findings:
        log.info("Beyond chance%s:", f", the strongest {_MOST_FINDINGS}" * (len(trends.findings) > _MOST_FINDINGS))
    elif timeline or trends.groups:
        log.info("No change over time and no difference between groups is beyond chance.")
    for finding in trends.findings[:_MOST_FINDINGS]:
        log.info("  %s", _sentence(finding))


def _sentence(finding: Finding) -> str:
    subject = f"Topic {finding.cluster}" + ("" if finding.subtopic is None else f", subtopic {finding.subtopic},")
    periods = f"in {finding.start}" if finding.start == finding.end else f"from {finding.start} to {finding.end}"
    where, rest = {
        "rise": (f"since {finding.start}", "before"),
        "fall": (f"since {finding.start}", "before"),
        "peak": (periods, "at other times"),
    }.get(finding.kind, (f'where {finding.column} is "{finding.value}"', "elsewhere"))
    return f"{subject} has {finding.share:.1%} of the documents {where}, against {finding.other_share:.1%} {rest}."
