"""Writes the sample documents with programs that people use.

pip install reportlab pypdf python-docx xlsxwriter msoffcrypto-tool, have Chromium on the PATH, and run it here.
"""

import datetime
import subprocess
import tempfile

import docx
import xlsxwriter
from msoffcrypto.format.ooxml import OOXMLFile
from PIL import Image, ImageDraw
from pypdf import PdfWriter
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import Canvas

with tempfile.NamedTemporaryFile("w", suffix=".html") as page:
    page.write("<meta charset=utf-8><p>Invoice 4711 for Zoë Müller<p style='break-before:page'>Total: 1.234,50 €")
    page.flush()
    flags = ["--headless", "--no-sandbox", "--no-pdf-header-footer", "--print-to-pdf=invoice.pdf"]
    subprocess.run(["chromium", *flags, page.name], check=True)

form = Canvas("form.pdf")
form.drawString(72, 750, "Claim form")
form.acroForm.textfield(name="Claimant", value="Ada Okafor", x=72, y=700)
form.save()

registerFont(UnicodeCIDFont("HeiseiMin-W3"))
japanese = Canvas("font-not-embedded.pdf")
japanese.drawString(72, 750, "Invoice 12")
japanese.setFont("HeiseiMin-W3", 12)
japanese.drawString(72, 700, "請求書")
japanese.save()

long = Canvas("100-pages.pdf")
for number in range(100):
    long.drawString(72, 750, str(number))
    long.showPage()
long.save()

for name, password in [("encrypted.pdf", "secret"), ("no-printing.pdf", "")]:
    writer = PdfWriter(clone_from="form.pdf")
    writer.encrypt(password, "owner", permissions_flag=0, algorithm="AES-256")
    writer.write(name)

picture = Image.new("L", (120, 40), 255)
ImageDraw.Draw(picture).text((10, 10), "Only pixels", fill=0)
picture.save("scan.pdf")
picture.save("picture.png")

letter = docx.Document()
letter.add_heading("Terms", 1)
letter.add_paragraph("Pay within 30 days, 支払い.")
letter.add_paragraph("No refunds", style="List Bullet")
for cell, text in zip(letter.add_table(2, 2)._cells, ["Item", "Price", "Tea", "4.50"]):
    cell.text = text
letter.add_picture("picture.png")
letter.save("terms.docx")

with xlsxwriter.Workbook("orders.xlsx") as book:
    sheet = book.add_worksheet("Orders")
    sheet.write_row(0, 0, ["Id", "Customer", "Day", "At", "Sum", "Paid", "Took"])
    sheet.write_row(1, 0, ["007", 'Lee, "Sam"'])
    sheet.write_datetime(1, 2, datetime.date(2024, 2, 1), book.add_format({"num_format": "dd/mm/yyyy"}))
    sheet.write_datetime(1, 3, datetime.time(9, 30), book.add_format({"num_format": "hh:mm"}))
    sheet.write_formula(1, 4, "=0.1+0.2", None, 0.1 + 0.2)
    sheet.write(1, 5, True)
    sheet.write(1, 6, 1.25, book.add_format({"num_format": "[h]:mm"}))
    book.add_worksheet("Notes").write(1, 1, "Second sheet")

with open("orders.xlsx", "rb") as plain, open("encrypted.xlsx", "wb") as encrypted:
    OOXMLFile(plain).encrypt("secret", encrypted)
