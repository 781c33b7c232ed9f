"""Turning the values of a handler into an HTML page, or an answer into a download."""

import io
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PackageLoader
from starlette.responses import HTMLResponse, Response

from kg.answers.answer import Answer, format_count
from kg.percentages import format_interval, format_percentage
from kg.tabular import write_csv
from kg.view.network import TEMPLATE_DIRECTORY
from kg.web.context import FILTER_NAMES, Context, build_url
from kg.web.highlighting import highlight_evidence
from kg.web.security import MAX_UPLOAD_MEGABYTES


def _format_cell(value: Any) -> str:
    if isinstance(value, dict | list | tuple):
        return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
    if isinstance(value, float) and abs(value) < 1:
        return f"{value:.6g}"
    return "" if value is None else str(value)


def _build_report_url(report_id: str) -> str:
    return build_url("/report", {"id": report_id})


@cache
def get_environment() -> Environment:
    loaders = [FileSystemLoader([Path(__file__).with_name("templates"), TEMPLATE_DIRECTORY]), PackageLoader("kg")]
    environment = Environment(
        loader=ChoiceLoader(loaders), autoescape=True, trim_blocks=True, lstrip_blocks=True, auto_reload=False
    )
    environment.filters |= {
        "number": "{:,}".format,
        "counted": format_count,
        "percentage": format_percentage,
        "cell": _format_cell,
        "highlighted": highlight_evidence,
    }
    environment.globals |= {
        "report_url": _build_report_url,
        "build_url": build_url,
        "format_interval": format_interval,
        "FILTER_NAMES": FILTER_NAMES,
        "MAX_UPLOAD_MEGABYTES": MAX_UPLOAD_MEGABYTES,
    }
    return environment


def render_page(context: Context, template: str, values: dict[str, Any], status_code: int = 200) -> Response:
    defaults = {
        "page": context,
        "manifest": context.manifest,
        "pending": context.workbench.pending.list_edits(),
        "job": context.workbench.job,
    }
    html = get_environment().get_template(template).render(defaults | context.values | values)
    return HTMLResponse(html, status_code)


def send_json(value: Any) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


def send_download(content: str | bytes, filename: str, media_type: str) -> Response:
    return Response(
        content, headers={"Content-Disposition": f'attachment; filename="{filename}"'}, media_type=media_type
    )


def send_csv(answer: Answer[Any], name: str) -> Response:
    """Excel reads a CSV file as UTF-8 only if it has a byte order mark."""
    file = io.StringIO(newline="")
    write_csv(file, answer.columns, answer.rows)
    return send_download(file.getvalue().encode("utf-8-sig"), f"{name}.csv", "text/csv")
