import datetime
import gzip
import json

import pandas as pd
import pytest

from kg.readers import get_default_source
from ontology.errors import SafetyKgError

RECORDS = [{"id": 1, "text": "He fell."}, {"id": 2, "text": "She\u2028slipped."}]
JSON_LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (json.dumps(RECORDS), "a.json"),
        (json.dumps({"description": "Export", "result": {"tags": [{"a": 1}] * 3, "items": RECORDS}}), "a.json"),
        (json.dumps({"north": RECORDS[:1], "south": RECORDS[1:]}), "a.json"),
        (json.dumps({record["id"]: {"text": record["text"]} for record in RECORDS}), "a.json"),
        (json.dumps([["id", "text"], *(list(record.values()) for record in RECORDS)]), "a.json"),
        (pd.DataFrame(RECORDS).to_json(), "a.json"),
        (JSON_LINES, "a.json"),
        (JSON_LINES.replace("\n", ",\r\n\n"), "a.jsonl"),
        (gzip.compress(JSON_LINES.encode()), "a.JSONL.gz"),
    ],
)
def test_shapes_give_the_same_reports(read_content, content, name):
    reports = read_content(content, name).reports
    assert [{"id": int(report.source_id), "text": report.text} for report in reports] == RECORDS


def test_nested_objects_are_fields_and_lists_are_not_text(read_content):
    record = {
        "_id": {"$oid": "a1"},
        "text": "The fitter fell from the ladder.",
        "steps": [{"text": "fell"}],
        "causes": ["The ladder was not secured at the top.", "Nobody held it."],
        "codes": {"cause": "All other known causes"},
    }
    (report,) = read_content(json.dumps(record), "a.jsonl").reports
    assert (report.source_id, report.text) == ("a1", record["text"])
    assert report.fields == {"causes": "; ".join(record["causes"]), "codes.cause": "All other known causes"}
    assert list(read_content(json.dumps(record), "a.jsonl", exclude=("codes",)).reports[0].fields) == ["causes"]


def test_list_longer_than_the_header_is_reported(read_content):
    summary = read_content(
        json.dumps([["id", "text"], [1, "He fell."], [2, "North", "She slipped."]]), "a.json"
    ).summary
    assert (summary.report_count, summary.skipped_count) == (1, 1)


def test_nested_column_cannot_be_both_read_and_excluded(read_content):
    content = json.dumps([{"meta": {"ref": "A1"}, "text": "He fell."}])
    with pytest.raises(SafetyKgError, match="--id and --exclude"):
        read_content(content, "a.json", id="meta.ref", exclude=("meta",))


def test_invalid_line_does_not_stop_the_others(read_content):
    summary = read_content(JSON_LINES + '{"id": 3, "te', "a.jsonl").summary
    assert (summary.report_count, summary.skipped["is not valid JSON"].rows) == (2, ["3"])


@pytest.mark.parametrize("content", [json.dumps(RECORDS, indent=1)[:-9], f"[\n{JSON_LINES}", "[" * 1_000_000])
def test_damaged_document_is_refused(read_content, content):
    with pytest.raises(SafetyKgError, match="JSON"):
        read_content(content, "a.json")


def test_unstorable_characters_are_replaced(read_content):
    (report,) = read_content(
        r'[{"id": "\ud800", "text": "He\u0000 fell \udfff.", "a\udfff": "\u0000"}]', "a.json"
    ).reports
    assert (report.source_id, report.text, report.fields) == ("\ufffd", "He\ufffd fell \ufffd.", {"a\ufffd": "\ufffd"})


def test_dataframe(read_path):
    frame = pd.DataFrame(
        {
            "id": [7.0, None],
            "Date": pd.to_datetime(["2026-04-03 14:30", None]),
            "Region": pd.Categorical(["NA", None]),
            "Days": pd.array([3, None], dtype="Int64"),
            "Description": ["He fell.", "She slipped."],
        }
    )
    first, second = read_path(frame).reports
    assert (first.source, first.source_id, first.date) == ("dataframe", "7", datetime.date(2026, 4, 3))
    assert (first.fields, second.fields, second.date) == ({"Region": "NA", "Days": "3"}, {}, None)
    assert read_path(frame.set_index("id")).reports == [first, second]
    assert get_default_source(frame) == "dataframe"
