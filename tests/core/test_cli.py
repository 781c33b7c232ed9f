"""The command line, as a user runs it."""

import csv
import io
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from kg.building import EXAMPLE_PATH
from kg.cli.count_tables import format_share
from tests.support import write_csv

COUNT_FIELDS = {"report_count", "total_count", "ci_low", "ci_high", "evidence"}


@pytest.mark.parametrize(
    ("arguments", "fields"),
    [
        (["next", "墜落"], {"concept", "probability", *COUNT_FIELDS}),
        (["causes", "Fire", "perdita"], {"concept", "phase", *COUNT_FIELDS}),
        (["causes", "fall", "--chains"], {"chain", *COUNT_FIELDS}),
        (["causes", "fall", "--groups", "--by", "quarter"], {"concept", "value", "change", *COUNT_FIELDS}),
        (["order", "fracture", "roofing", "fall"], {"order", "probability"}),
        (["reports", "--sequence", "slip_trip,fall"], {"id", "date", "text"}),
        (["show", "EX-001"], {"id", "date", "text", "steps"}),
        (["stats"], {"report_count", "step_count", "term_count"}),
        (["concepts", "vehicle"], {"id", "label"}),
        (["inspect", EXAMPLE_PATH], {"report_count", "text_columns"}),
    ],
)
def test_command_prints_every_format(run_kg, example_directory, arguments, fields):
    arguments = [*arguments, "--graph", example_directory]
    rows = run_kg(*arguments, "--format", "json").rows
    assert rows
    assert all(fields <= row.keys() for row in rows)
    csv_rows = list(csv.DictReader(io.StringIO(run_kg(*arguments, "--format", "csv").stdout)))
    assert [list(row) for row in csv_rows] == [list(row) for row in rows]
    assert run_kg(*arguments).stdout.strip()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["build", "missing.csv"], "no such file"),
        (["build", "numbers.csv"], "--text"),
        (["build", "good.csv", "missing.csv"], "missing.csv"),
        (["causes", "corosion"], "Did you mean: corrosion"),
        (["next", "forklift"], "--with forklift"),
        (["remove", "EX-001", "EX-999"], "EX-999"),
        (["cypher", "MATCH (n RETURN n"], "Error"),
    ],
)
def test_bad_input_is_an_error_that_changes_nothing(run_kg, graph_copy, tmp_path, arguments, message):
    write_csv(tmp_path / "numbers.csv", id=[1, 2], hours=[8, 9])
    write_csv(tmp_path / "good.csv", description=["A fitter fell from a ladder."])
    store = graph_copy.workspace.directory / "store.sqlite"
    content = store.read_bytes()
    assert message in run_kg(*arguments, "--graph", store.parent, expected_status=1).stderr
    assert store.read_bytes() == content


def test_commands_without_a_graph_create_nothing(run_kg, tmp_path):
    assert "kg build" in run_kg("stats", expected_status=1).stderr
    run_kg("remove", "1", expected_status=1)
    run_kg("build", "missing.csv", expected_status=1)
    assert not list(tmp_path.iterdir())


def test_demo_never_joins_real_reports(run_kg, tmp_path):
    run_kg("build", write_csv(tmp_path / "log.csv", description=["A fitter fell from a ladder."]))
    assert "your own reports" in run_kg("demo", "--graph", "safety-graph", expected_status=1).stderr


def test_report_text_stays_text(run_kg, tmp_path):
    text = '=1+1 [bold]A fitter[/x] fell\x0b\x01\x1b[2J from a\nladder. <script> pressure <5 bar & "rising"'
    run_kg("build", write_csv(tmp_path / "log.csv", id=["-1+2"], description=[text]))
    assert run_kg("reports", "--format", "json").rows[0]["text"] == text
    (row,) = csv.DictReader(io.StringIO(run_kg("reports", "--format", "csv").stdout))
    assert (row["id"], row["text"]) == ("'-1+2", f"'{text}")
    for output in (run_kg("reports").stdout, run_kg("show", "--", "-1+2").stdout):
        assert "[bold]A fitter[/x]" in output
        assert "\x1b" not in output


def test_quote_names_its_column(run_kg, tmp_path):
    columns = {"description": ["Oil leaked from the pump."], "cause": ["The gasket had corroded."]}
    run_kg("build", write_csv(tmp_path / "log.csv", id=["1"], **columns))
    steps = run_kg("show", "1", "--format", "json").rows[0]["steps"]
    assert {step["concept"]: step["column"] for step in steps} == {"leak": "description", "corrosion": "cause"}


def test_personal_and_free_text_columns_are_no_nodes(empty_graph, tmp_path):
    columns = {"id": ["1", "2"], "description": ["Oil leaked.", "He fell."], "site": ["North", "North"]}
    private = {
        "Employee name": ["Zorana Quillfeather"] * 2,
        "phone": ["+44 20 7946 0000"] * 2,
        "log": ["x " * 6000] * 2,
    }
    empty_graph.add_reports(write_csv(tmp_path / "log.csv", **columns, **private), text="description")
    assert list(empty_graph.run_cypher("MATCH (v:Value) RETURN v.field AS field").field) == ["site"]


def test_help_loads_no_heavy_library():
    script = "import sys, kg.cli; sys.exit(bool({'numpy', 'ladybug', 'pandas', 'rich'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_closed_pipe_is_no_error_message(example_directory):
    read_end, write_end = os.pipe()
    os.close(read_end)
    command = [sys.executable, "-m", "kg", "reports", "--format", "json", "--graph", example_directory]
    result = subprocess.run(command, stdout=write_end, stderr=subprocess.PIPE, text=True)
    os.close(write_end)
    assert "Error" not in result.stderr


def test_share_near_all_or_none_is_not_rounded_to_it():
    row = SimpleNamespace(report_count=299, total_count=300, ci_low=0.981, ci_high=0.999)
    assert format_share(row) == "299 of 300 reports, 99.7% (98–99.9%)"
    row = SimpleNamespace(report_count=1, total_count=300, ci_low=0.001, ci_high=0.019)
    assert format_share(row) == "1 of 300 reports, 0.3% (0.1–2%)"


def test_standard_input_is_read_as_utf8(example_directory):
    command = [sys.executable, "-m", "kg", "cypher", "-", "--format", "json", "--graph", example_directory]
    query = "RETURN 'é' AS letter"
    result = subprocess.run(command, input=query.encode("utf-8-sig"), capture_output=True)
    assert result.stdout.decode() == '{"letter":"é"}\n'
    result = subprocess.run(command, input=query.encode("cp1252"), capture_output=True)
    assert b"not UTF-8 at byte 8" in result.stderr


def test_descending_range_undoes_no_decision(run_kg, graph_copy):
    options = ("--graph", graph_copy.workspace.directory, "--format", "json")
    first, last = (row["id"] for row in run_kg("terms", "reject", "zorblet", "quillet", *options).rows)
    assert "ascending range" in run_kg("terms", "undo", f"{last}-{first}", *options, expected_status=2).stderr
    assert len(run_kg("terms", "decisions", *options).rows) == 2
