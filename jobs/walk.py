"""The DPMCSKM paper's five jobs, run one at a time in a folder that keeps and shows what each wrote.

Each job goes through the method's own control loop from its start, and runs only its own passes. The tables show words
for hashes, and fractions for fixed-point integers.
"""

import functools
import logging
import shlex
import shutil
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from scipy import sparse

import jobs
from jobs.task.base import RecordProtocol, StageJob, part_lines, read_records, require_plain_path
from jobs.task.codec import from_line, to_line
from local_core.data.blocks import Block
from local_core.data.vocabulary import Features, Vocabulary
from local_core.engine.progress import for_terminal
from local_core.engine.stage import Accumulator, Engine, Partial, Stage
from local_core.errors import InputError, PeakMeansWarning
from local_core.methods.base import Corpus
from local_core.methods.dpmcskm.mcskm import ONE, Round, SphericalCentres
from local_core.methods.dpmcskm.method import Dpmcskm
from local_core.methods.dpmcskm.peak_stages import BestPeaks, Cutoff, Density, Normalise, Separation
from local_core.methods.peaks import choose_peaks, cutoff_rank, zeta_scores

TERMS = "terms"
_SETUP = "walk.json"
_ROWS_PRINTED, _WORDS_SHOWN, _TEXT_SHOWN = 8, 5, 50
_BANDS = 20
"""Of the similarities from 0 to 1."""


@dataclass
class Setup:
    parameters: dict[str, Any]
    vocabulary: Vocabulary


@dataclass
class Walk:
    path: Path

    def __post_init__(self) -> None:
        require_plain_path(self.path.absolute(), "Choose another folder")

    def require_new(self) -> None:
        if self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
            raise InputError(f"{self.path} exists. Delete it, or choose another folder with `output`.")

    def start(self, setup: Setup, blocks: Iterable[Block]) -> None:
        self.place(TERMS).mkdir(parents=True)
        with (self.place(TERMS) / "part-00000").open("wb") as file:
            file.writelines(RecordProtocol().write(TERMS, block) + b"\n" for block in blocks)
        (self.path / _SETUP).write_bytes(to_line(setup))

    def setup(self) -> Setup:
        if not (self.path / _SETUP).is_file():
            raise InputError(f"{self.path} is not a walk's folder. Make one with: peakmeans walk INPUT -k N -o FOLDER")
        return from_line((self.path / _SETUP).read_bytes())

    def place(self, name: str) -> Path:
        return self.path.absolute() / name

    def records(self, name: str) -> list[tuple[str, Any]]:
        return list(read_records(part_lines(self.place(name))))


class Table(NamedTuple):
    remark: str
    header: Sequence[str]
    rows: list[list[Any]]

    def text(self, most_rows: int | None = None) -> str:
        from tabulate import tabulate  # Tasks import this module, and have only the packed libraries.

        cells = [[_cell(value) for value in row] for row in self.rows[:most_rows]]
        rest = f"\n... and {len(self.rows) - len(cells):,} more" * (len(self.rows) > len(cells))
        return f"{self.remark}\n{tabulate(cells, self.header, 'plain', disable_numparse=True)}{rest}\n"


def _cell(value: Any) -> str:
    return for_terminal(f"{value:.3f}" if isinstance(value, float) else str(value))


@dataclass
class Trace:
    """The passes that the control loop has asked for, by name, and what it got back."""

    walk: Walk
    setup: Setup
    stages: dict[str, Any] = field(default_factory=dict)
    results: dict[str, Any] = field(default_factory=dict)
    centres: SphericalCentres | None = None
    """After the last round."""

    @functools.cached_property
    def documents(self) -> dict[int, tuple[str, str]]:
        """From the jobs' id of each document to the user's name for it and its first words, in input order."""
        return {
            number: (own or row, text[:_TEXT_SHOWN])
            for _, block in self.walk.records(TERMS)
            for number, own, row, text in zip(
                block.ids.tolist(), block.documents.ids, block.documents.rows, block.documents.texts, strict=True
            )
        }

    def in_input_order(self, cells: dict[int, list[Any]]) -> list[list[Any]]:
        return [[name, *cells[number]] for number, (name, _) in self.documents.items() if number in cells]

    def words(self, row: sparse.csr_array, form: str) -> str:
        """The largest entries of one row."""
        best = np.argsort(-row.data, kind="stable")[:_WORDS_SHOWN]
        words = self.setup.vocabulary.words or []
        entries = [f"{words[row.indices[at]]} {row.data[at]:{form}}" for at in best]
        return ", ".join(entries + ["..."] * (row.nnz > _WORDS_SHOWN))

    def show(self, number: int) -> str:
        """Write the whole view, and return its start."""
        step = STEPS[number]
        tables, path = step.view(self), self.walk.path / f"{number}-{step.name}.txt"
        path.write_text("\n".join(table.text() for table in tables), "utf-8")
        following = f"Next: {STEPS[number + 1].command(self.walk)}\n" if number + 1 < len(STEPS) else ""
        return "\n".join([*(table.text(_ROWS_PRINTED) for table in tables), f"All of it is in {path}\n{following}"])


def _terms(trace: Trace) -> list[Table]:
    vocabulary, cells = trace.setup.vocabulary, {}
    for _, block in trace.walk.records(TERMS):
        usable, features = vocabulary.features(block)
        assert features.counts is not None
        for at, number in enumerate(block.ids[usable].tolist()):
            cells[number] = [trace.words(features.counts[[at]], ".0f")]
    remark = f"{len(cells):,} documents have some of the vocabulary's {len(vocabulary.terms):,} terms."
    return [Table(remark, ["document", "counts"], trace.in_input_order(cells))]


def _unit_rows(trace: Trace) -> list[Table]:
    cells = {
        number: [trace.words(block.rows[[at]], ".3f")]
        for _, block in trace.walk.records("normalise")
        for at, number in enumerate(block.ids.tolist())
    }
    return [Table(f"n = {len(cells):,} vectors of length 1.", ["document", "x"], trace.in_input_order(cells))]


def _cutoff(trace: Trace) -> list[Table]:
    histogram, n_rows = (trace.results["cutoff-coarse"][key] for key in ("histogram", "rows"))
    sigma, n_pairs = trace.setup.parameters["sigma"], int(histogram.sum())
    bands = np.minimum(np.linspace(-1, 1, len(histogram)) * _BANDS, _BANDS - 1).astype(int).clip(0)
    pairs = np.bincount(bands, histogram, _BANDS).astype(int)
    rows = [
        [f"{band / _BANDS:.2f}-{(band + 1) / _BANDS:.2f}", pairs[band], f"{pairs[band:].sum() / max(n_pairs, 1):.1%}"]
        for band in np.flatnonzero(pairs)
    ]
    remark = (
        f"Of the {n_pairs:,} pairs, a share sigma = {sigma:g} is to lie above the cutoff, so it is number "
        f"{cutoff_rank(sigma, n_rows):,} from the top: c = {trace.stages['density'].cutoff / ONE:.4f}."
    )
    return [Table(remark, ["S", "pairs", "in this band or above"], rows)]


def _density(trace: Trace) -> list[Table]:
    blocks, following = trace.results["density"].values(), trace.stages["separation"]
    density = {number: rho for ids, values in blocks for number, rho in zip(ids.tolist(), values, strict=True)}
    ranked = following.ids[np.argsort(following.ranks)].tolist()
    rows = [[trace.documents[one][0], density[one], trace.documents[one][1]] for one in ranked]
    return [Table("The densest come first.", ["document", "ρ", "text"], rows)]


def _peaks(trace: Trace) -> list[Table]:
    stage = trace.stages["peaks"]
    values = (stage.density, stage.separation, stage.ranks)
    graph = choose_peaks(*values, stage.n_peaks)
    # With equal bounds, a factor of ζ is 1, which leaves the other.
    factors = [zeta_scores(*values, stage.bounds * keep) for keep in ([[1], [0]], [[0], [1]])]
    starts = {at: cluster for cluster, at in enumerate(graph.chosen.tolist())}
    rows = []
    for at in np.lexsort((stage.ranks, -graph.zeta)).tolist():
        name, text = trace.documents[int(stage.ids[at])]
        numbers = [column[at] for column in (stage.density, stage.separation, *factors, graph.zeta)]
        rows.append([name, *numbers, starts.get(at, ""), text])
    remark = f"The k = {stage.n_peaks} largest ζ are the starting centres."
    return [Table(remark, ["document", "ρ", "γ", "ρ'", "γ'", "ζ", "centre", "text"], rows)]


def _rounds(trace: Trace) -> list[Table]:
    assert trace.centres is not None
    sizes = [[name, *found["sizes"]] for name, found in trace.results.items() if name.startswith("round-")]
    clusters = range(trace.centres.n_clusters)
    words = [[at, trace.words(sparse.csr_array(trace.centres.centres[[at]]), ".3f")] for at in clusters]
    cells = {}
    for _, block in trace.walk.records("normalise"):
        verdict = trace.centres.assign(block.rows)
        for at, number in enumerate(block.ids.tolist()):
            first = verdict.labels[at]
            others = " ".join(str(other) for other in np.flatnonzero(verdict.members[at]) if other != first)
            cells[number] = [first, verdict.strengths[at, first], others, trace.documents[number][1]]
    return [
        Table("The number of documents that each centre is nearest to.", ["pass", *map(str, clusters)], sizes),
        Table("The last centres.", ["cluster", "centre"], words),
        Table("Each document's clusters.", ["document", "cluster", "S", "also", "text"], trace.in_input_order(cells)),
    ]


class Step(NamedTuple):
    name: str
    stages: tuple[type, ...]
    view: Callable[[Trace], list[Table]]

    def command(self, walk: Walk) -> str:
        return f"python -m jobs.mr_{self.name} {shlex.quote(str(walk.path))}"


STEPS = (
    Step(TERMS, (), _terms),
    Step("normalise", (Normalise,), _unit_rows),
    Step("cutoff", (Cutoff,), _cutoff),
    Step("density", (Density,), _density),
    Step("separation", (Separation, BestPeaks), _peaks),
    Step("round", (Round,), _rounds),
)
"""The start, and then the paper's jobs by their numbers."""


def step_of(stage: type) -> int:
    return next(number for number, step in enumerate(STEPS) if stage in step.stages)


class _NextJob(Exception):
    """The control loop has come to a later job's pass."""


@dataclass
class _Replay:
    """The part of an `Engine` that DPMCSKM's loop uses. A data set is the name of the pass that made it."""

    job: type[StageJob]
    mrjob_arguments: Sequence[str]
    trace: Trace

    def transform(self, name: str, stage: Any, data: str, reference: str | None = None) -> str:
        walk, number, own = self.trace.walk, step_of(type(stage)), step_of(self.job.PASSES[0].stage)
        self.trace.stages[name] = stage
        if number > own:
            raise _NextJob
        if not walk.place(name).exists():
            if number < own:
                raise InputError(f"Job {number} has not run yet. Run it with: {STEPS[number].command(walk)}")
            self._run(name, stage, data, reference)
        return name

    def fold(self, name: str, stage: Stage, data: str, reference: str | None = None) -> Partial:
        records = self.trace.walk.records(self.transform(name, stage, data, reference))
        self.trace.results[name] = Accumulator(stage).add(records).result()
        return self.trace.results[name]

    def _run(self, name: str, stage: Any, data: str, reference: str | None) -> None:
        walk = self.trace.walk
        stage_file, draft = walk.place(f"{name}.json"), walk.place(f"{name}.unfinished")
        stage_file.write_bytes(to_line(stage))
        shutil.rmtree(draft, ignore_errors=True)
        arguments = ["-r", "inline", *self.mrjob_arguments, "--stage", str(stage_file), "--output-dir", str(draft)]
        arguments += ["--reference", str(walk.place(reference))] if reference else []
        arguments += ["--cmdenv", f"PYTHONPATH={Path(jobs.__file__).parent.parent}", str(walk.place(data))]
        job = self.job(arguments)
        if job.options.runner not in ("inline", "local"):
            raise InputError("A walk runs with -r inline or -r local. On Hadoop, use `peakmeans cluster --dry-run`.")
        with job.make_runner() as runner:
            runner.run()
        draft.rename(walk.place(name))


def run_and_show(job: type[StageJob], folder: Path, mrjob_arguments: Sequence[str]) -> str:
    """Run what is left of the job, write its view into the folder, and return the start of that view."""
    walk = Walk(folder)
    trace = Trace(walk, walk.setup())
    engine = cast(Engine, _Replay(job, mrjob_arguments, trace))
    # The sample serves only a check that `peakmeans walk` has made.
    corpus = Corpus(engine, cast(Any, TERMS), trace.setup.vocabulary, 0, 0, Features(None, None), False, np.empty(0))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PeakMeansWarning)
        with suppress(_NextJob):
            trace.centres = Dpmcskm(**trace.setup.parameters).fit_corpus(corpus).classifier
    notes = "".join(f"warning: {one.message}\n" for one in caught if one.category is PeakMeansWarning)
    return notes + trace.show(step_of(job.PASSES[0].stage))


class PaperJob(StageJob):
    WAYS_TO_RUN = (
        """\
  %(prog)s FOLDER [-r local]
      Run on the previous job's output in a folder that `peakmeans walk` made, and show the result as a table.
      A job that has run is only shown. docs/five-jobs.md goes through all five.
"""
        + StageJob.WAYS_TO_RUN
    )

    def run_job(self) -> None:
        if self.options.stage or len(self.options.args) != 1:
            super().run_job()
            return

        logging.getLogger("mrjob").setLevel(logging.ERROR)
        [folder] = self.options.args
        try:
            shown = run_and_show(type(self), Path(folder), [word for word in self._cl_args if word != folder])
        except InputError as error:
            print(error, file=sys.stderr)
            sys.exit(2)
        self.stdout.write(shown.encode())
