"""A whole fit as jobs."""

from dataclasses import replace

from jobs.driver.inputs import HdfsInput, LocalInput
from jobs.runner import DataSet
from jobs.task.text_input import ReadText
from local_core.data.blocks import TextToBlock
from local_core.errors import InputError
from local_core.methods.base import Method
from local_core.model.model import InputForm
from local_core.pipeline import Outcome, fit_model


def require_cluster_method(method: Method) -> None:
    if not method.runs_on_cluster:
        raise InputError(f"{method.name} runs on one machine only. The methods with jobs are peakmeans and dpmcskm.")


def for_terms_job(data: DataSet, splits: int) -> DataSet:
    jobconf = {**data.jobconf, "mapreduce.job.reduces": str(splits)}
    return replace(data, arguments=["--buckets", str(splits)], jobconf=jobconf)


def fit_and_label(
    source: LocalInput | HdfsInput, to_block: TextToBlock, method: Method, outliers: bool = False
) -> tuple[Outcome, DataSet]:
    """The outcome, and the data set of result rows."""
    engine, reading = source.engine, ReadText(to_block, source.line_format)
    data = engine.transform("terms", reading, for_terms_job(source.prepare(), source.splits))
    outcome = fit_model(engine, data, method, InputForm(to_block.settings), outliers)
    return outcome, engine.transform("labels", outcome.model, data)
