"""Read the input for a fit. It is read a second time only if the first reading shows boilerplate."""

from dataclasses import dataclass, field, replace

from local_core.boilerplate.finding import Findings, Ignored, find_boilerplate
from local_core.data.block_maker import InputForm
from local_core.data.blocks import Block
from local_core.engine.stage import DataSet, Engine, Partial
from local_core.methods.base import Method
from local_core.methods.corpus import take_census
from local_core.text.chat import CHAT_MARKS

_NOTE = "boilerplate"


@dataclass
class Reading:
    data: DataSet[Block]
    census: Partial
    form: InputForm
    """With the boilerplate that was cut."""
    ignored: list[Ignored] = field(default_factory=list)


def read_input(engine: Engine, method: Method, form: InputForm) -> Reading:
    form = method.form_for(form)
    if form.terms is None or not method.ignores_boilerplate:
        return _read(engine, method, form)
    findings: Findings | None = engine.recall(_NOTE)
    if findings is None:
        # Encoding is too slow to be done twice, so it waits until the texts are final.
        first = _read(engine, method, replace(form, encoder=None), excerpts=True)
        with engine.progress.stage("boilerplate"):
            samples = first.census.get("excerpts", [])
            findings = next(map(find_boilerplate, samples), None)
            chat_marks = _chat_marks([text for sample in samples for text in sample.texts])
        if findings is None:
            return replace(first if form.encoder is None else _read(engine, method, form), ignored=chat_marks)
        del first
        findings.ignored += chat_marks
        engine.note(_NOTE, findings)
    return replace(_read(engine, method, replace(form, boilerplate=findings.boilerplate)), ignored=findings.ignored)


def _chat_marks(texts: list[str]) -> list[Ignored]:
    """The analyzer drops these by itself. They are counted here only to tell the user."""
    counts = {kind: sum(strip(text) != text for text in texts) for kind, strip in CHAT_MARKS.items()}
    return [Ignored(kind, count / len(texts), False) for kind, count in counts.items() if count]


def _read(engine: Engine, method: Method, form: InputForm, excerpts: bool = False) -> Reading:
    maker = replace(method.block_maker(form), excerpts=excerpts or method.needs_excerpts)
    data = engine.read(maker, method.check_size)
    return Reading(data, take_census(engine, data, method), form)
