"""The same texts in each input format that is slower to read than a table."""

import functools
import html
import io
import textwrap
import zipfile
from collections.abc import Callable
from pathlib import Path

import docx

_BODY = "word/document.xml"
_PLACE_HOLDER = "PLACE-HOLDER"


def _mail(text: str) -> bytes:
    return (
        f"From: ann@example.org\nTo: help@example.org\nSubject: {text[:40]}\nDate: Mon, 3 Mar 2025 10:00:00 +0800\n"
        f"MIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\n\n{textwrap.fill(text)}\n"
    ).encode()


@functools.cache
def _word_template() -> tuple[bytes, str]:
    """An archive of the styles and other parts that every Word file has, and the body's XML."""
    document, whole, rest = docx.Document(), io.BytesIO(), io.BytesIO()
    document.add_paragraph(_PLACE_HOLDER)
    document.save(whole)
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(rest, "w", zipfile.ZIP_DEFLATED) as target:
        for name in set(source.namelist()) - {_BODY}:
            target.writestr(name, source.read(name))
        body = source.read(_BODY).decode()
    return rest.getvalue(), body


def _word(text: str) -> bytes:
    rest, body = _word_template()
    file = io.BytesIO(rest)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_BODY, body.replace(_PLACE_HOLDER, html.escape(text)))
    return file.getvalue()


def _pdf(text: str) -> bytes:
    lines = " ".join(f"<{line.encode('latin-1', 'replace').hex()}> '" for line in textwrap.wrap(text))
    stream, font = f"BT /F 11 Tf 14 TL 50 750 Td {lines} ET", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F{font}>>>>/Contents 4 0 R>>",
        f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
    ]
    content, index = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, item in enumerate(objects, 1):
        index += f"{len(content):010} 00000 n \n"
        content += f"{number} 0 obj\n{item}\nendobj\n"
    return f"{content}{index}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{len(content)}\n%%EOF\n".encode()


def _in_a_folder(ending: str, content: Callable[[str], bytes], place: Path, texts: list[str]) -> Path:
    for number, text in enumerate(texts):
        (place / f"{number}{ending}").write_bytes(content(text))
    return place


def _in_a_file(name: str, start: bytes, content: Callable[[str], bytes], place: Path, texts: list[str]) -> Path:
    (place / name).write_bytes(start + b"".join(map(content, texts)))
    return place / name


WRITERS: dict[str, Callable[[Path, list[str]], Path]] = {
    "an mbox": functools.partial(
        _in_a_file, "mail.mbox", b"", lambda text: b"From ann@example.org Mon Mar  3 10:00:00 2025\n" + _mail(text)
    ),
    "RIS": functools.partial(
        _in_a_file, "papers.ris", b"", lambda text: f"TY  - JOUR\nTI  - {text[:40]}\nAB  - {text}\nER  - \n".encode()
    ),
    "a web page's table": functools.partial(
        _in_a_file,
        "export.html",
        b"<html><table><tr><th>text</th></tr>",
        lambda text: f"<tr><td>{html.escape(text)}</td></tr>\n".encode(),
    ),
    ".eml files": functools.partial(_in_a_folder, ".eml", _mail),
    "Word files": functools.partial(_in_a_folder, ".docx", _word),
    "PDF files": functools.partial(_in_a_folder, ".pdf", _pdf),
}
"""Each writes the texts into an empty folder, and gives the input's path."""
