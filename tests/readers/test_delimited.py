import codecs
import csv
import gzip
import io
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kg.readers import files, rows
from ontology.errors import SafetyKgError

TEXTS = ["Fitter slipped on oil, and cut his wrist.", "Rigger fell; he broke his hip."]
BODY = '1,North,"Fitter slipped on oil, and cut his wrist."\n2,South,Rigger fell; he broke his hip.\n'


def get_texts(result):
    return [report.text for report in result.reports]


@pytest.mark.parametrize(
    "content",
    [
        f"id,Site,Description\n{BODY}",
        f"id,Site,Description\n{BODY}".replace("\n", "\r\n"),
        f"id,Site,Description\n{BODY}".replace("\n", "\r"),
        f"\n,,\n id , Site ,Description \n\n{BODY},,\n\n",
        f"Incident log\nExported:,2026-05-01\n\nid,Site,Description\n{BODY}",
        f"Incident summary,,\nSite:,All,\nid,Site,Description\n{BODY}",
        f"Report,Where,What\nid,Site,Description\n{BODY}",
        f"id,Where,Incident\n,Site,Description\n{BODY}",
        f"sep=,\nid,Site,Description\n{BODY}",
        f'id;Site;Description\n1;North;{TEXTS[0]}\n2;South;"{TEXTS[1]}"\n',
        f"id\tSite\tDescription\n1\tNorth\t{TEXTS[0]}\n2\tSouth\t{TEXTS[1]}\n",
        f"id|Site|Description\n1|North|{TEXTS[0]}\n2|South|{TEXTS[1]}\n",
        f'id, Site, Description\n1, North, "{TEXTS[0]}"\n2, South, {TEXTS[1]}\n',
    ],
)
def test_layouts_give_the_same_reports(read_content, content):
    result = read_content(content)
    assert get_texts(result) == TEXTS
    assert [(report.source_id, report.fields) for report in result.reports] == [
        ("1", {"Site": "North"}),
        ("2", {"Site": "South"}),
    ]


@pytest.mark.parametrize(
    "content",
    [
        BODY,
        f'Falls,"{TEXTS[0]}"\nOther,{TEXTS[1]}\n',
        f"{TEXTS[0]}\n{TEXTS[1]}\n",
        f"Description\n{TEXTS[0]}\n{TEXTS[1]}\n",
        f'Incident log\n\nDescription\n"{TEXTS[0]}"\n{TEXTS[1]}\n',
        f'Plant,Tell us what happened\nNorth,"{TEXTS[0]}"\nSouth,{TEXTS[1]}\n',
        f'Crew,Please describe the incident in your own words.\n7,"{TEXTS[0]}"\n8,{TEXTS[1]}\n',
    ],
)
def test_missing_or_unusual_header_loses_and_adds_no_report(read_content, content):
    assert get_texts(read_content(content)) == TEXTS


def test_first_row_of_short_phrases_is_not_a_header(read_content):
    result = read_content("North,Slipped on ice at gate\nSouth,Cut finger on a blade\nEast,Fell from a ladder\n")
    assert result.summary.report_count == 3


@pytest.mark.parametrize("header", ["", "Plant,Hurt,Tell us\n"])
def test_answer_no_is_not_an_id_header(read_content, header):
    result = read_content(f"{header}North,No,Cut finger on a type of blade\nSouth,Yes,Slipped on oil by the pump\n")
    assert get_texts(result) == ["Cut finger on a type of blade", "Slipped on oil by the pump"]


def test_row_of_short_values_does_not_replace_the_header(read_content):
    result = read_content("Type,Site,Description\nIncident,Statement,Cut finger\nHazard,Depot,Loose guard on the saw\n")
    assert get_texts(result) == ["Cut finger", "Loose guard on the saw"]


def test_upper_header_row_qualifies_repeated_names(read_content):
    content = " ,Report 1,Report 2\nACN,Narrative,Narrative\n1,The door jammed.,We forced it open.\n"
    assert read_content(content).summary.text_columns == ["Report 1 Narrative", "Report 2 Narrative"]
    assert get_texts(read_content(content, text=("narrative",))) == ["The door jammed.\n\nWe forced it open."]


def test_every_bad_row_is_accounted_for(read_content, monkeypatch):
    monkeypatch.setattr(rows, "MAX_REPORT_LENGTH", 50)
    result = read_content(f"id,text\n1,He fell.\n2, \nid,text\n3,He slipped, and fell.\n4,{'word ' * 11}\n5\n")
    assert get_texts(result) == ["He fell."]
    locations = {reason.split()[1]: skipped.rows for reason, skipped in result.summary.skipped.items()}
    assert locations == {"no": ["3", "7"], "the": ["4"], "more": ["5"], "longer": ["6"]}


def test_quotes_that_were_not_doubled_are_kept(read_content):
    result = read_content('id,text,Site\n1,"He shouted "stop", and jumped.",North\n2,A 6" pipe fell.,South\n')
    assert get_texts(result) == ['He shouted "stop", and jumped.', 'A 6" pipe fell.']


@pytest.mark.parametrize("last_row", ["3,He ran.", '3,"He ran."'])
def test_unclosed_quote_is_refused(read_content, last_row):
    with pytest.raises(SafetyKgError, match="line 3 has an unbalanced quote"):
        read_content(f'id,text\n1,He fell.\n2,"He slipped.\n{last_row}\n')


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_needs_no_option(read_content, encoding):
    text = "Operator’s hand caught at 90°C"
    assert get_texts(read_content(f"text\n{text}\n".encode(encoding))) == [text]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Operator’s hand caught at 90°C", "cp1252"),
        ("作業員が転倒した。", "shift_jis"),
        ("作業員が転倒した。", "iso2022_jp"),
        ("工人从梯子上坠落。", "gbk"),
        ("He fell.", "utf-16-le"),
    ],
)
def test_other_encodings_need_the_option(read_content, text, encoding):
    content = f"text\n{text}\n".encode(encoding)
    with pytest.raises(SafetyKgError, match="--encoding"):
        read_content(content)
    assert get_texts(read_content(content, encoding=encoding)) == [text]


def test_byte_order_mark_overrides_the_option(read_content):
    assert get_texts(read_content(codecs.BOM_UTF8 + "text\nCaffè spilled.".encode(), encoding="cp1252")) == [
        "Caffè spilled."
    ]


def test_text_file_saved_by_a_spreadsheet_is_a_table(read_content):
    result = read_content("ID\tDescription\r\n1\tHe fell.\r\n2\tShe slipped.\r\n".encode("utf-16"), "reports.txt")
    assert get_texts(result) == ["He fell.", "She slipped."]


@pytest.mark.parametrize(
    ("content", "name", "options", "message"),
    [
        ("", "a.csv", {}, "no reports were found"),
        ("id,text\n", "a.csv", {}, "only a header"),
        (" \n", "a.txt", {}, "no reports were found|no narrative"),
        ("text\nHe fell.", "a.csv", {"encoding": "klingon"}, "--encoding 'klingon'"),
        ("text\nHe fell.", "a.csv", {"sheet": ("Log",)}, "--sheet 'Log'"),
        ("text\nHe fell.", "a.csv", {"date_order": "ydm"}, "--date-order 'ydm'"),
        ("text\nHe fell.", "a.rtf", {}, "'.rtf' is not supported"),
        ("text\nHe fell.", "a.csv.gz", {}, "damaged"),
        ("text\nHe fell.", "a.xlsx", {}, "not a readable workbook"),
        (b"PK\x03\x04 truncated", "a.xlsx", {}, "damaged"),
    ],
)
def test_bad_input_is_refused(read_content, content, name, options, message):
    with pytest.raises(SafetyKgError, match=message):
        read_content(content, name, **options)


def test_missing_file_is_named(read_path, tmp_path):
    with pytest.raises(SafetyKgError, match=r"absent\.csv: no such file"):
        read_path(tmp_path / "absent.csv")


def test_size_limits(read_content, read_path, write_workbook, monkeypatch):
    content = b"text\n" + b"He fell.\n" * 1000
    monkeypatch.setattr(files, "MAX_UNPACKED_SIZE", 5000)
    with pytest.raises(SafetyKgError, match="unpacked size exceeds the limit of 5,000 bytes"):
        read_content(gzip.compress(content), "a.csv.gz")
    with pytest.raises(SafetyKgError, match="unpacked size"):
        read_path(write_workbook({"Log": [["text"], ["He fell."]]}))
    monkeypatch.setattr(files, "MAX_CELL_COUNT", 500)
    with pytest.raises(SafetyKgError, match="limit of 500 cells"):
        read_content(content)
    monkeypatch.setattr(files, "MAX_FILE_SIZE", 5000)
    with pytest.raises(SafetyKgError, match="file size"):
        read_content(content)


def test_reading_a_file_does_not_import_pandas(write_workbook):
    path = write_workbook({"Log": [["text"], ["He fell."]]})
    code = "import sys, pathlib, kg.readers; kg.readers.read_reports(pathlib.Path(sys.argv[1])); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, check=True).stdout
    assert "python_calamine" in modules.split()
    assert "pandas" not in modules.split()


@settings(
    derandomize=True, max_examples=150, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from(',;"\r\n\t\x0b|')), min_size=1
    ),
    st.sampled_from(",;\t"),
)
def test_any_text_is_read_unchanged(read_content, suffixes, delimiter):
    texts = [f"pressure <5 bar{suffix}" for suffix in suffixes]
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    assert get_texts(read_content(content.getvalue())) == texts


@settings(
    derandomize=True, max_examples=300, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(
    st.lists(st.sampled_from([*',;"\n\r\t []{}:1', "id", "text", "date", "He fell.", "1/2/03", "null"])).map("".join),
    st.sampled_from(["a.csv", "a.json", "a.txt"]),
)
def test_any_content_is_read_or_refused(read_content, content, name):
    try:
        assert read_content(content, name).reports
    except SafetyKgError as error:
        assert name in str(error)
