"""The groups in which a topic is commoner, or rarer, than in the others."""

from collections.abc import Iterator

import numpy as np

from local_core.trends.candidates import Candidate, Subject
from local_core.trends.chance import FALSE_ALARMS, FEWEST_DOCUMENTS, Contrast
from local_core.trends.findings import Finding
from local_core.trends.tables import GroupTable


def differences(table: GroupTable, subjects: list[Subject], n_families: int) -> Iterator[Candidate]:
    totals = table.totals[table.totals >= FEWEST_DOCUMENTS]  # The commonest values come first.
    # Of two groups, less in one is more in the other.
    kinds = ("more",) if len(table.names) == 2 else ("more", "less")
    log_tests = np.log(max(len(totals), 1) * len(kinds) * len(subjects) * n_families)
    for subject in subjects:
        counts = subject.counts(table)
        contrast = Contrast.within(counts[: len(totals)], totals, counts.sum(), table.totals.sum())
        for kind, tested in zip(kinds, (contrast, contrast.reversed()), strict=False):
            rows = np.flatnonzero(tested.is_large())
            logs = tested[rows].log_chance() + log_tests
            is_notable = logs < np.log(FALSE_ALARMS)
            for row, log_chance in zip(rows[is_notable].tolist(), logs[is_notable].tolist(), strict=True):
                finding = Finding(
                    kind,
                    subject.cluster,
                    subject.subtopic,
                    *contrast[row].integers,
                    chance=float(np.exp(log_chance)),
                    column=table.column,
                    value=table.names[row],
                )
                yield Candidate(finding, subject, log_chance, log_tests, slice(row, row + 1))
