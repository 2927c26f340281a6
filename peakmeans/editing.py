"""Edit earlier results with as much as is at hand: their documents, their folder, or only their model."""

from typing import Any

from local_core.engine.machine import Machine
from local_core.engine.progress import log
from local_core.errors import InputError
from local_core.run import Run
from local_core.steering.changes import Changes, apply, apply_to_model
from local_core.topics.subtopics import subtopic_numbers
from peakmeans.io.history.rows import EditedRows
from peakmeans.readers.inputs import Input
from peakmeans.reopening import Earlier
from peakmeans.result import Past, Result


def changed(result: Result, changes: Changes) -> Result:
    run = apply(result.engine, result.run, changes)[0]
    return Result(run, result.engine, result.source, result.options, result.past)


def edited(earlier: Earlier, changes: Changes, data: Any, may_differ: bool) -> Result:
    """Naming needs no documents. Merging and dropping do without them if they cannot be labelled again."""
    run = earlier.folder.run(earlier.model) if earlier.folder else None
    if data is not None or changes.need_documents or earlier.is_described_anew:
        run = None
    if run and not (changes.merge or changes.drop) and changes.coarsen is None:
        return _edited_rows(earlier, run, changes)
    try:
        result = earlier.with_documents(data, may_differ)
    except InputError:
        if run is None:
            raise
        return _edited_rows(earlier, run, changes)
    return changed(result, changes)


def edited_model(earlier: Earlier, changes: Changes) -> Result:
    """Only the result's model is meant to be saved."""
    if not changes.need_documents:
        return Result(
            Run.of(apply_to_model(earlier.model, changes)), Machine(), Input(tuple), earlier.options, Past([])
        )
    if earlier.folder is None:
        raise InputError("--split, --move and --guide need the documents. Name the input after the model.")
    return changed(earlier.with_documents(), changes)


def _edited_rows(earlier: Earlier, run: Run, changes: Changes) -> Result:
    engine, rows = Machine(), earlier.rows()
    after, numbers = apply(engine, run, changes)
    if rows is not None:
        rows = EditedRows(rows, numbers, subtopic_numbers(run.model, numbers), after.model.topics.names)
    elif earlier.folder:
        log.warning("warning: the assignments on the cluster keep their old numbers and names. `predict` renews them.")
        engine.facts = {"assignments": earlier.folder.parameters["assignments"]}
    return Result(after, engine, Input(tuple), earlier.options, earlier.past(earlier.origins(), rows))
