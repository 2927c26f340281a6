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
from local_core.model.labelling import Label
from local_core.model.model import Model
from peakmeans.engines import open_engine
from peakmeans.io.inputs import Input
from peakmeans.io.model_file import load_model, replace_model
from peakmeans.io.output.assignments import AssignmentsFile
from peakmeans.options import OPTION_NAMES, Options
from peakmeans.result import Result, check_folder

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
    form = source.form(options.terms, options.encoder_recipe())
    if output and not source.has_text and (form.dimensions or 0) <= 3 and not chosen.zero_is_a_point:
        log.warning("warning: %s uses only each row's direction. For points in space, try --method cfsfdp.", method)
    with open_engine(source, form, options, method, output) as engine:
        check_folder(output, source, options, engine)
        try:
            run = pipeline.fit(engine, chosen, form, options.outliers)
        except ThinInputError as error:
            raise InputError(f"{', '.join(source.paths)}: {error}" if source.paths else str(error)) from None
        return _finish(Result(run, engine, source, options), output)


def predict(model_path: Place, data: Any, output: Place, **given: Any) -> None:
    """Write the assignments of new documents to a file, or to a folder on HDFS."""
    output = os.fspath(output)
    options = Options.of(**given, assignments=output if "://" in output else None)
    model = _open(model_path, options)
    maker, source = (
        pipeline.block_maker_of(model, not options.no_text),
        Input.of(data, options.reading, options.vectors),
    )
    with open_engine(source, model.form, options, "predict", output) as engine:
        file = None if "://" in output else AssignmentsFile(Path(output), options.format, source.paths)
        assignments = engine.predict(maker, Label(model))
        if file:
            file.write(assignments, options.reading.keep_columns)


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
    options = Options.of(**given)
    model = editing.rename(_open(model_path, options), names)
    model = editing.renumber(model, editing.numbers_after_merging(model, merge)) if merge else model
    model = model if coarsen is None else editing.renumber(model, editing.numbers_after_coarsening(model, coarsen))
    if data is None:
        if split is not None:
            raise InputError("--split needs the documents. Name the input after the model.")
        replace_model(model, Path(output))
        return model
    source = Input.of(data, options.reading, options.vectors)
    with open_engine(source, model.form, options, model.method, None) as engine:
        check_folder(output, source, options, engine)
        result = Result(pipeline.redescribe(engine, model, split, into), engine, source, options)
        result.parameters["edited_from"] = os.fspath(model_path)
        return _finish(result, output).run.model


def _open(path: Place, options: Options) -> Model:
    model = load_model(path)
    return replace(model, outliers=model.outliers or options.outliers)


def _finish(result: Result, output: Place | None) -> Result:
    if output:
        result.write(output)
    return result
