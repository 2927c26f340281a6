"""Invented texts, and the files that programs would save them as."""

import csv
import io
from email.message import EmailMessage

import docx
import pyarrow
import pyarrow.parquet
import xlsxwriter

from peakmeans.readers.reader import read_documents
from peakmeans.readers.sources import ReadOptions

A, B = "the parcel came two weeks late", "my card was charged twice today"
ENGLISH = ["The parcel came late, and the box was torn", 'It says "wrong password" again', "The café didn’t rush us"]
CHINESE = ["快递晚了两周才到，盒子也破了。", "同一个订单被扣了两次款", "每次更新后应用都提示密码错误"]
TRADITIONAL = ["快遞晚了兩週才到，盒子也破了。", "同一個訂單被扣了兩次款", "每次更新後應用都提示密碼錯誤"]
SAID = [f"the {thing} was {fault} again" for thing in ("parcel", "card", "app") for fault in ("late", "lost", "slow")]


def read_path(*paths, **options):
    batches = list(read_documents(list(map(str, paths)), ReadOptions(**options)))
    return [row for batch in batches for row in zip(batch.rows, batch.ids, batch.texts, strict=True)]


def delimited(rows, delimiter=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **dialect).writerows(rows)
    return text.getvalue()


def workbook(sheets, top=0, left=0, change=lambda sheet: None):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows, top):
                sheet.write_row(number, left, row)
            change(sheet)
    return file.getvalue()


def parquet(columns, **options):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), file, **options)
    return file.getvalue()


def word_file(*paragraphs, change=lambda document: None):
    document, file = docx.Document(), io.BytesIO()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    change(document)
    document.save(file)
    return file.getvalue()


def pdf_file(*pages):
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for text in pages:
        stream = f"BT /F 12 Tf 50 700 Td ({text}) Tj ET"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]{font}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{item}\nendobj\n" for number, item in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n".encode()


def mail(subject, body, **content):
    message = EmailMessage()
    message["From"], message["Subject"], message["Date"] = "ann@example.org", subject, "Mon, 3 Mar 2025 10:00:00 +0800"
    message.set_content(body, **content)
    return message
