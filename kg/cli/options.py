"""Options and arguments that several commands share."""

import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from kg.defaults import DEFAULT_DIRECTORY
from ontology.errors import SafetyKgError

if TYPE_CHECKING:
    from kg.answers.filters import Filters
    from kg.readers import ReadOptions
    from kg.workspace import Workspace

OutputFormat = Literal["table", "json", "csv"]


@dataclass(frozen=True, kw_only=True)
class GraphOptions:
    """The options of every command."""

    graph: Annotated[Path, Option(envvar="KG_GRAPH", metavar="DIRECTORY", help="The graph directory.")] = Path(
        DEFAULT_DIRECTORY
    )
    format: Annotated[OutputFormat, Option(help="json is one object a line.", case_sensitive=False)] = "table"

    def open_workspace(self) -> Workspace:
        from kg.cli.progress import ProgressDisplay
        from kg.workspace import Workspace

        return Workspace(self.graph, progress=ProgressDisplay())


@dataclass(frozen=True, kw_only=True)
class EngineOptions(GraphOptions):
    """The options of every command that reads the graph."""

    engine: Annotated[Literal["embedded", "neo4j"], Option(help="Where the question runs.")] = "embedded"

    def open_workspace(self) -> Workspace:
        workspace = super().open_workspace()
        workspace.engine = self.engine
        return workspace


@dataclass(frozen=True, kw_only=True)
class QuestionOptions(EngineOptions):
    """The options of every question."""

    since: Annotated[str | None, Option(metavar="DATE", help="First day: YYYY, YYYY-MM or YYYY-MM-DD.")] = None
    until: Annotated[str | None, Option(metavar="DATE", help="Last day.")] = None
    where: Annotated[
        list[str] | None, Option(metavar="FIELD=VALUE", help="A category value; repeats of one field are alternatives.")
    ] = None
    with_: Annotated[
        list[str] | None, Option("--with", metavar="TEXT", help="A concept or words that reports must hold.")
    ] = None
    without: Annotated[list[str] | None, Option(metavar="TEXT", help="A concept or words that they must not hold.")] = (
        None
    )
    limit: Annotated[int | None, Option(min=1, metavar="N", help="The most rows to print.")] = None

    @property
    def filters(self) -> Filters:
        return {
            "since": self.since,
            "until": self.until,
            "where": self.where,
            "with_": self.with_,
            "without": self.without,
        }


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """The options of every command that reads a file of reports."""

    text: Annotated[list[str] | None, Option(metavar="COLUMN", help="A narrative column; repeatable.")] = None
    id: Annotated[str | None, Option(metavar="COLUMN", help="The id column.")] = None
    date: Annotated[str | None, Option(metavar="COLUMN", help="The date column.")] = None
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, Option(help="How to read 03/04/26.")] = None
    sheet: Annotated[list[str] | None, Option(metavar="NAME", help="A sheet to read; repeatable.")] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="Such as cp1252, shift_jis or gbk.")] = None
    source: Annotated[str | None, Option(metavar="NAME", help="The source's name; by default the file's.")] = None
    exclude: Annotated[list[str] | None, Option(metavar="COLUMN", help="A column never to store; repeatable.")] = None

    def to_read_options(self) -> ReadOptions:
        from kg.sources import build_read_options

        return build_read_options(dataclasses.asdict(self))


def read_text_argument(argument: str) -> str:
    """Return `argument`, or standard input if it is "-"."""
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig") if argument == "-" else argument
    except UnicodeDecodeError as error:
        raise SafetyKgError(f"Standard input is not UTF-8 at byte {error.start}. Save the text as UTF-8.") from error


def expand_option_groups(function: Callable[..., None]) -> Callable[..., None]:
    """Present each dataclass parameter of `function` to Typer as that dataclass's fields."""
    parameters = inspect.signature(function).parameters.values()
    groups: dict[str, Any] = {
        parameter.name: parameter.annotation
        for parameter in parameters
        if dataclasses.is_dataclass(parameter.annotation)
    }
    keyword_only = inspect.Parameter.KEYWORD_ONLY
    expanded = [parameter.replace(kind=keyword_only) for parameter in parameters if parameter.name not in groups]
    for group in groups.values():
        expanded += inspect.signature(group).parameters.values()

    @functools.wraps(function)
    def run_command(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
        function(**values)

    run_command.__signature__ = inspect.Signature(expanded)  # type: ignore[attr-defined]
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in expanded}
    return run_command
