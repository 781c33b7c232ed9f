from pathlib import Path

import docx
import pypdf
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from kg.readers import get_default_source
from ontology.errors import SafetyKgError


def write_pdf(path, page_texts):
    writer = pypdf.PdfWriter()
    font = DictionaryObject(
        {NameObject("/Subtype"): NameObject("/Type1"), NameObject("/BaseFont"): NameObject("/Helvetica")}
    )
    for text in page_texts:
        page = writer.add_blank_page(300, 300)
        page[NameObject("/Resources")] = DictionaryObject(
            {NameObject("/Font"): DictionaryObject({NameObject("/F1"): font})}
        )
        content = StreamObject()
        content.set_data(f"BT /F1 12 Tf 10 200 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    writer.write(path)


def test_directory(read_path, tmp_path):
    (tmp_path / "2026").mkdir()
    (tmp_path / "2026" / "a.1.txt").write_bytes(b"He fell.\r\n")
    (tmp_path / "b.md").write_text("She slipped.")
    write_pdf(tmp_path / "b.PDF", ["A cable burned.", "It was replaced."])
    write_pdf(tmp_path / "scan.pdf", [""])
    (tmp_path / "damaged.docx").write_text("not a zip file")
    (tmp_path / "legacy.txt").write_bytes("90°C".encode("cp1252"))
    for name in ("empty.txt", "photo.jpg", ".DS_Store", "~$lock.docx"):
        (tmp_path / name).touch()

    result = read_path(tmp_path)
    assert {report.source_id: report.text for report in result.reports} == {
        "2026/a.1": "He fell.\r\n",
        "b.md": "She slipped.",
        "b.PDF": "A cable burned.\nIt was replaced.",
    }
    reasons = {path: reason for reason, skipped in result.summary.skipped.items() for path in skipped.rows}
    assert set(reasons) == {"scan.pdf", "damaged.docx", "legacy.txt", "empty.txt", "photo.jpg"}
    assert "OCR" in reasons["scan.pdf"]
    assert "--encoding" in reasons["legacy.txt"]


def test_file_names_are_ids_whatever_they_look_like(read_path, tmp_path):
    names = ["Forklift Collision", "Ladder Slip"]
    for name in names:
        (tmp_path / f"{name}.txt").write_text("pump, valve, leak, fire")
    assert [report.source_id for report in read_path(tmp_path).reports] == names


def test_docx_includes_tables_and_tracked_insertions(read_path, tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("He fell")
    paragraph._p.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText> up</w:delText></w:r></w:del>"))
    paragraph._p.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>, twice.</w:t></w:r></w:ins>"))
    row = document.add_table(1, 3).rows[0]
    row.cells[0].text = "Cause"
    row.cells[1].merge(row.cells[2]).text = "A rung broke."
    document.save(tmp_path / "report.docx")
    (report,) = read_path(tmp_path / "report.docx").reports
    assert (report.source, report.source_id) == ("report.docx", "report")
    assert report.text == "He fell, twice.\nCause\nA rung broke."


def test_source_without_any_readable_document_is_refused(read_path, tmp_path):
    write_pdf(tmp_path / "scan.pdf", [""])
    for path in (tmp_path, tmp_path / "scan.pdf"):
        with pytest.raises(SafetyKgError, match="OCR"):
            read_path(path)


def test_default_source_of_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert get_default_source(Path()) == tmp_path.name
