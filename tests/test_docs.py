import re
import shlex
import shutil

import pytest

from kg.building import EXAMPLE_PATH
from tests.reference import DOCS_DIRECTORY, REFERENCES

README_PATH = DOCS_DIRECTORY.with_name("README.md")
PAGES = [README_PATH, *sorted(DOCS_DIRECTORY.glob("*.md"))]


def list_code_blocks(path, language):
    return re.findall(rf"^```{language}\n(.*?)^```", path.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def test_tutorial_runs(run_kg, tmp_path, monkeypatch, capsys):
    shutil.copy(EXAMPLE_PATH, tmp_path / "reports.csv")
    path = DOCS_DIRECTORY / "tutorial.md"
    for line in "".join(list_code_blocks(path, "sh")).splitlines():
        result = run_kg(*shlex.split(line)[1:])
        assert result.stdout or result.stderr
    assert "solvent" in (tmp_path / "briefing.html").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec("".join(list_code_blocks(path, "python")), {})
    assert "no condition stated" in capsys.readouterr().out


@pytest.mark.parametrize("file_name", REFERENCES)
def test_reference_is_current(file_name):
    assert (DOCS_DIRECTORY / file_name).read_text(encoding="utf-8") == REFERENCES[file_name]()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_resolve(path):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", path.read_text(encoding="utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []
    assert path == README_PATH or f"docs/{path.name}" in README_PATH.read_text(encoding="utf-8")
