"""The use cases. The command line and the estimators are thin over them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from local_core import pipeline
from local_core.engine.progress import log
from local_core.errors import InputError, ThinInputError
from local_core.methods.registry import make_methods
from local_core.model import editing
from local_core.model.dated_labels import DatedLabel
from local_core.model.labelling import Label
from local_core.model.model import Model
from peakmeans.engines import open_engine
from peakmeans.io.inputs import Input
from peakmeans.io.model_file import load_model, model_file_in, replace_model
from peakmeans.io.output.assignments import AssignmentsFile
from peakmeans.io.output.batch_summary import BatchSummary
from peakmeans.io.output.files import RUN_FILE, read_ledger
from peakmeans.options import OPTION_NAMES, Options
from peakmeans.result import Result, results_folder

Place = str | os.PathLike[str]


def cluster(
    data: Any, n_clusters: int | None = None, *, method: str = "peakmeans", output: Place | None = None, **given: Any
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
    source, output = Input.of(data, options.reading, options.vectors), os.fspath(output) if output else None
    if output and "://" in output:
        raise InputError("-o is a local folder, for the model and the report. Name a place on HDFS with --assignments.")
    options = _without_text(options, output) if output and _has_no_text(Path(output)) else options
    form = source.form(options.terms, options.encoder_recipe())
    if output and not source.has_text and (form.dimensions or 0) <= 3 and not chosen.zero_is_a_point:
        log.warning("warning: %s uses only each row's direction. For points in space, try --method cfsfdp.", method)
    with open_engine(source, form, options, method, output) as engine:
        if output:
            results_folder(output, source, options, engine)
        try:
            run = pipeline.fit(engine, chosen, form, options.outliers)
        except ThinInputError as error:
            raise _explained(error, source, options) from None
        run.model.reading = source.reading()
        result = Result(run, engine, source, options)
        if output:
            result.write(output)
        return result


def predict(model_path: Place, data: Any, output: Place, **given: Any) -> None:
    """Write the assignments of new documents to a file, or to a folder on HDFS."""
    output = os.fspath(output)
    options = Options.of(**given, assignments=output if "://" in output else None)
    model, options = _open(model_path, options)
    maker = pipeline.block_maker_of(model, previews=not options.no_text)
    source = Input.of(data, options.reading, options.vectors)
    with open_engine(source, model.form, options, "predict", output) as engine:
        file = None if "://" in output else AssignmentsFile(Path(output), options.format, source.paths)
        assignments = engine.predict(maker, DatedLabel(model) if file else Label(model))
        if file:
            file.write(
                assignments, options.reading.keep_columns, BatchSummary(model, options.reading, options.language)
            )


def edit(
    model_path: Place,
    data: Any,
    output: Place,
    *,
    names: Mapping[int, str],
    merge: Iterable[Iterable[int]] = (),
    coarsen: int | None = None,
    split: int | None = None,
    into: int = 2,
    **given: Any,
) -> Model:
    """Change a model's topics. With the documents, `output` is a folder of results; with None, a model file."""
    model, options = _open(model_path, Options.of(**given))
    model = editing.rename(model, names)
    model = editing.renumber(model, editing.numbers_after_merging(model, merge)) if merge else model
    model = model if coarsen is None else editing.renumber(model, editing.numbers_after_coarsening(model, coarsen))
    if data is None:
        if split is not None:
            raise InputError("--split needs the documents. Name the input after the model.")
        replace_model(model, Path(output))
        return model
    options = _without_text(options, output) if _has_no_text(Path(output)) else options
    source, edited = Input.of(data, options.reading, options.vectors), model_file_in(model_path)
    with open_engine(source, model.form, options, model.method, None) as engine:
        results_folder(output, source, options, engine, edited)
        run = pipeline.redescribe(engine, model, split, into)
        run.model.reading = model.reading | source.reading()
        result = Result(run, engine, source, options, edited)
        result.write(output)
        return result.run.model


def _open(path: Place, options: Options) -> tuple[Model, Options]:
    """The model under these options, and the options under this model."""
    model = load_model(path)
    options = replace(options, reading=replace(options.reading, remembered=model.reading))
    # A model of format 1 leaves it to its folder to remember.
    if model.no_text or _has_no_text(model_file_in(path).parent):
        options = _without_text(options, path)
    return replace(model, outliers=model.outliers or options.outliers, no_text=options.no_text), options


def _has_no_text(folder: Path) -> bool:
    parameters = read_ledger(folder / RUN_FILE).get("parameters")
    return isinstance(parameters, dict) and bool(parameters.get("no_text"))


def _without_text(options: Options, place: Place) -> Options:
    if options.reading.keep_columns:
        raise InputError(f"{place} was made with --no-text, and --keep-columns could copy text. Leave that out.")
    if not options.no_text:
        log.info("%s was made with --no-text, so these results hold no text either.", place)
    return replace(options, no_text=True)


def _explained(error: ThinInputError, source: Input, options: Options) -> InputError:
    """Add what the mathematics cannot know: which input was too thin, and what to look at."""
    message = f"{', '.join(source.paths)}: {error}" if source.paths else str(error)
    if options.terms.stop_words:
        name = options.stop_words if isinstance(options.stop_words, str | os.PathLike) else "stop_words"
        return InputError(f"{message} Check the stop list {name}, whose words were not counted.")
    return InputError(f"{message} Check the text column." if source.paths and source.has_text else message)
