"""The use cases. The command line and the estimators are thin over them."""

import os
import shlex
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from local_core import pipeline
from local_core.engine.machine import Machine
from local_core.engine.progress import log
from local_core.errors import InputError, ThinInputError
from local_core.methods.base import Method
from local_core.methods.registry import make_methods
from local_core.run import Run
from local_core.steering.changes import Changes
from local_core.steering.relearning import require_learning
from local_core.steering.rereading import redescribe, reread
from local_core.steering.update import add_batch
from local_core.topics.dated_labels import DatedLabel
from local_core.topics.labelling import Label
from local_core.topics.model import Model
from peakmeans.editing import changed, edited, edited_model
from peakmeans.engines import open_engine
from peakmeans.exports.model_file import model_file_in, replace_model
from peakmeans.exports.predictions import AssignmentsFile, BatchSummary, summary_folder
from peakmeans.io.history.inputs import Origin
from peakmeans.options import OPTION_NAMES, Options
from peakmeans.readers.guides import GuideText
from peakmeans.readers.inputs import Input
from peakmeans.reopening import Earlier, Place, has_no_text, without_text
from peakmeans.result import Past, Result, is_same_folder, results_folder


def cluster(
    data: Any,
    n_clusters: int | None = None,
    *,
    method: str = "peakmeans",
    output: Place | None = None,
    guide: Any = None,
    **given: Any,
) -> Result:
    """Sort documents into topics.

    Parameters
    ----------
    data : path, list of paths, list of str, data frame or matrix
        The documents. A pandas or Polars frame is read like a table in a file.
    n_clusters : int, optional
        The number of topics. The default method chooses it if it is left out.
    method : str, default="peakmeans"
        The default method, or another of those in docs/methods.md.
    output : path, optional
        A folder for the results. It is checked before any work is done.
    guide : dict, path or data frame, optional
        Your own topics, as in ``{"Billing": ["refund", "I was charged twice"]}``; see docs/steering.md.
    **given
        The method's parameters, and any option of `peakmeans cluster`, such as ``text_column="body"``.

    Examples
    --------
    >>> result = cluster(["parcel late", "parcel lost", "late parcel, lost", "card refused", "new card refused"], 2)
    >>> [row["cluster"] for row in result.assignments]
    [0, 0, 0, 1, 1]
    >>> result.topics[1]["size"], "card" in result.topics[1]["keywords"]
    (2, True)
    """
    options = Options.of(**{name: given.pop(name) for name in OPTION_NAMES & given.keys()})
    [chosen] = make_methods([method], n_clusters, given)
    guide_text = None if guide is None else _guide_for(chosen, guide)
    source, output = Input.of(data, options.reading, options.vectors), os.fspath(output) if output else None
    if output and "://" in output:
        raise InputError("-o is a local folder, for the model and the report. Name a place on HDFS with --assignments.")
    options = without_text(options, output) if output and has_no_text(Path(output)) else options
    form = source.form(options.terms, options.encoder_recipe())
    if output and not source.has_text and (form.dimensions or 0) <= 3 and not chosen.zero_is_a_point:
        log.warning("warning: %s uses only each row's direction. For points in space, try --method cfsfdp.", method)
    past = Past([Origin.of(source, options.vectors, runner=options.running.runner)])
    with open_engine(source, form, options, method, output) as engine:
        if output:
            results_folder(output, source, options, engine, past)
        try:
            run = pipeline.fit(engine, chosen, form, options.outliers, options.no_text, guide_text)
        except ThinInputError as error:
            raise _explained(error, source, options) from None
        run.model.reading = source.reading()
        result = Result(run, engine, source, options, past)
        if output:
            result.write(output)
        return result


def predict(model_path: Place, data: Any, output: Place, summary: Place | None = None, **given: Any) -> None:
    """Write the assignments of new documents to a file, or to a folder on HDFS.

    Their trends and groups go beside that file, or into the local folder `summary`.
    """
    output = os.fspath(output)
    earlier = Earlier.open(model_path, given | {"assignments": output if "://" in output else None}, inherit=False)
    model, options = earlier.model, earlier.options
    maker = pipeline.block_maker_of(model, previews=not options.no_text)
    source = Input.of(data, options.reading, options.vectors)
    folder = summary_folder(summary, output, options.reading, bool(options.running.dry_run), source.paths)
    with open_engine(source, model.form, options, "predict", output) as engine:
        file = None if "://" in output else AssignmentsFile(Path(output), options.format, source.paths)
        if folder:
            run = redescribe(engine, blocks := reread(engine, model), model)
            run.model.reading = model.reading | source.reading()
            assignments, beside = engine.label(Label(model, previews=not options.no_text), blocks), None
        else:
            assignments = engine.predict(maker, DatedLabel(model) if file else Label(model))
            beside = BatchSummary(model, options.reading, options.language)
        if file:
            file.write(assignments, options.reading.keep_columns, beside)
        if folder:
            folder.write(run, options.language)


def update(folder: Place, data: Any, output: Place | None = None, **given: Any) -> Result | None:
    """Add documents to a folder of results, or to a copy of it in `output`. None if it already has them all.

    Its topics keep their numbers and names, and new ones come last. `given` are options of `peakmeans update`.
    """
    earlier, output = Earlier.open(folder, given), os.fspath(output or model_file_in(folder).parent)
    if earlier.folder is None:
        raise InputError(f"{folder} is not a folder of results. Name the one that `peakmeans cluster` wrote.")
    require_learning(earlier.model.method, "take further documents")
    if earlier.options.outliers and not earlier.folder.parameters.get("outliers"):
        command = f"peakmeans edit {shlex.quote(os.fspath(folder))} --outliers"
        raise InputError(f"--outliers would change the earlier rows too. Run first: {command}")
    if has_no_text(Path(output)) and not earlier.options.no_text:
        raise InputError(f"{output} was made with --no-text, and {folder} holds text. Choose another place with -o.")
    run, options = earlier.folder.run(earlier.model), earlier.options
    if run is None or (options.no_text and not has_no_text(earlier.folder.path)):
        inputs = shlex.join(path for origin in earlier.origins() for path in origin.paths) or "INPUT..."
        raise InputError(
            f"{folder} must meet its documents again before it can be updated. "
            f"Run once: peakmeans edit {shlex.quote(os.fspath(folder))} {inputs}{' --no-text' * options.no_text}"
        )
    source, origins = Input.of(data, options.reading, options.vectors), earlier.origins()
    origin = Origin.of(source, options.vectors, origins, options.running.runner)
    source, past = origin.marked(source), earlier.past([*origins, origin], earlier.rows())
    with open_engine(source, run.model.form, options, "update", output) as engine:
        results_folder(output, source, options, engine, past)
        if (added := add_batch(engine, run)) is None:
            log.info("%s already has these documents, so nothing was added.", folder)
            if not is_same_folder(earlier.folder, output):
                Result(run, Machine(), source, options, replace(past, origins=origins)).saved(output)
            return None
        run, origin.skipped = added
        run.model.reading = run.model.reading | source.reading()
        return Result(run, engine, source, options, past).saved(output)


def update_model(model: Model, data: Any, **given: Any) -> Result | None:
    """As `update`, for a model in memory. The result's assignments are those of the added documents alone."""
    options = Options.of(**given, no_text=model.no_text, remembered=model.reading)
    source = Input.of(data, options.reading, options.vectors)
    with open_engine(source, model.form, options, "update", None) as engine:
        added = add_batch(engine, Run.of(model))
        return added and Result(added[0], engine, source, options, Past([]))


def edit(path: Place, data: Any = None, output: Place | None = None, *, guide: Any = None, **given: Any) -> Result:
    """Change the topics in a folder of results, or in a copy of it in `output`. A model's file may stand for either.

    Parameters
    ----------
    data : optional
        The documents, if they are not where the folder says.
    guide : dict, path or data frame, optional
        Further topics of your own, or further examples for topics that have those names.
    **given
        Any of ``names={0: "Billing"}``, ``moves={"tickets.csv:17": "Billing"}``, ``split={2: 3}``, ``merge=[[1, 4]]``,
        ``drop=[5]`` and ``coarsen=4``, and any option of `peakmeans edit`.
    """
    changes = _changes(guide, {field.name: given.pop(field.name) for field in fields(Changes) if field.name in given})
    earlier = Earlier.open(path, given)
    place = Path(output or (earlier.folder.path if earlier.folder else earlier.model_file))
    if data is None and (earlier.folder is None or place.suffix == ".npz" or place.is_file()):
        result = edited_model(earlier, changes)
        replace_model(result.run.model, place)
        return result
    if has_no_text(place) and not earlier.options.no_text:
        earlier = Earlier.open(path, given | {"no_text": without_text(earlier.options, place).no_text})
    # Other documents must not take the place of a folder's own by a slip, nor ever that of its history.
    is_guarded = is_same_folder(earlier.folder, place) and (output is None or len(earlier.model.batches) > 1)
    return edited(earlier, changes, data, may_differ=data is not None and not is_guarded).saved(place)


def reopen(folder: Place, data: Any = None) -> Result:
    """A folder's results with their documents, for `change`. `data` are those documents, if they have moved."""
    return Earlier.open(folder, {}).with_documents(data)


def recorded_input(folder: Place, data: Any = None) -> Input:
    """A folder's documents, in the order of its assignments. They are not checked against it."""
    return Earlier.open(folder, {}).input(data)[0]


def change(result: Result, *, guide: Any = None, **changes: Any) -> Result:
    """Edit what `reopen` gave, in memory. The keywords are those of `edit`."""
    return changed(result, _changes(guide, changes))


def _changes(guide: Any, given: dict[str, Any]) -> Changes:
    return Changes(guide=None if guide is None else GuideText.of(guide), **given)


def _guide_for(method: Method, guide: Any) -> GuideText:
    require_learning(method.name, "take a guide")
    text, k = GuideText.of(guide), method.n_clusters
    if k is not None and k < len(text.names):
        raise InputError(f"`n_clusters` counts the guide's {len(text.names)} topics too, so it cannot be {k}.")
    return text


def _explained(error: ThinInputError, source: Input, options: Options) -> InputError:
    """Add what the mathematics cannot know: which input was too thin, and what to look at."""
    message = f"{', '.join(source.paths)}: {error}" if source.paths else str(error)
    if options.terms.stop_words:
        name = options.stop_words if isinstance(options.stop_words, str | os.PathLike) else "stop_words"
        return InputError(f"{message} Check the stop list {name}, whose words were not counted.")
    return InputError(f"{message} Check the text column." if source.paths and source.has_text else message)
