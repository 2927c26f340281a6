"""The text of Word and PDF files."""

import re
from contextlib import closing
from typing import Any, BinaryIO
from zipfile import ZipFile

from jobs.task.records import MAX_DOCUMENT_CHARACTERS, too_long
from local_core.errors import InputError, import_extra
from peakmeans.io.reading.notices import Notices
from peakmeans.io.reading.streams import checked_archive

_MAIN_PART = '*[substring-after(@Type, "/relationships/") = "officeDocument"]/@Target'
# A text box is stored twice, the second time as a fallback for old programs.
_PARAGRAPHS = './/w:p[not(ancestor::*[local-name()="Fallback"])]'
# Runs may lie in links, fields and tracked changes.
_RUNS = "(./w:r | ./*/w:r | ./*/*/w:r)[not(ancestor::w:del or ancestor::w:moveFrom)]"
# The end of a printed line may fall inside a Chinese word, or after a hyphen, which PDFium marks.
_BREAK_IN_WORD = re.compile("(?<=[\u3400-\u9fff])\n(?=[\u3400-\u9fff])|[\x02\ufffe]\n?")


def word_text(file: BinaryIO, notices: Notices) -> str:
    """The body with its tables and text boxes, as it reads with all changes accepted."""
    try:
        # `docx.Document` would parse all styles too, at twenty times the cost, and hold them in a reference cycle.
        with checked_archive(file, notices.name) as archive:
            body = _part(archive, _part(archive, "_rels/.rels").xpath(_MAIN_PART)[0]).body
        text = "\n".join("".join(run.text for run in paragraph.xpath(_RUNS)) for paragraph in body.xpath(_PARAGRAPHS))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # python-docx has no error of its own for a damaged file.
        raise InputError(
            f"{notices.name} cannot be read as a Word file ({error}). Save it again as .docx with no password."
        ) from error
    return _checked(text, notices)


def _part(archive: ZipFile, name: str) -> Any:
    from docx.oxml import parse_xml

    member = archive.getinfo(name.lstrip("/"))
    with archive.open(member) as part:
        return parse_xml(part.read(member.file_size))  # With no size, a part that lies about its own is unpacked whole.


def pdf_text(file: BinaryIO, notices: Notices) -> str:
    pdfium = import_extra("pypdfium2", "pdf", f"Reading {notices.name}")
    text = ""
    try:
        with closing(pdfium.PdfDocument(file)) as document:
            for page in document:
                text += page.get_textpage().get_text_range().replace("\r\n", "\n") + "\n\n"
                page.close()
                if len(text) > MAX_DOCUMENT_CHARACTERS:
                    raise too_long(notices.name)
    except pdfium.PdfiumError as error:
        raise InputError(
            f"{notices.name} cannot be read as a PDF ({error}). Save it again with no password."
        ) from error
    return _checked(_BREAK_IN_WORD.sub("", text), notices)


def _checked(text: str, notices: Notices) -> str:
    if not text.strip():
        notices.warn(f"{notices.name} has no text. If it is a scan or a picture, run it through OCR first.")
    return text.strip()
