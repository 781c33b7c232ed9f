"""Uploading a file, confirming its columns, and showing the progress of the build."""

from typing import Any

from starlette.datastructures import UploadFile
from starlette.responses import RedirectResponse

from kg.building import EXAMPLE_PATH, add_reports, read_sources
from kg.ingestion import split_sections
from kg.readers import ReadOptions, get_default_source
from kg.sources import build_read_options, list_columns, load_source_history
from kg.summaries import describe_graph, describe_merge, describe_read
from kg.web.context import Context, PageResult, build_url
from kg.web.jobs import Job
from kg.web.uploads import Upload
from kg.workspace import Workspace
from ontology.errors import SafetyKgError

SAMPLE_COUNT = 3


def receive_upload(context: Context) -> PageResult:
    file = context.parameters.get("file")
    if not isinstance(file, UploadFile):
        raise SafetyKgError("No file was chosen. Choose a spreadsheet or a document.")
    upload = context.workbench.uploads.add_upload(file.filename or "", file.file)
    return RedirectResponse(build_url("/upload/confirm", {"upload": upload.id}), 303)


def cancel_upload(context: Context) -> PageResult:
    context.workbench.uploads.delete_upload(context.get_text("upload"))
    return RedirectResponse("/upload", 303)


def _list_source_names(workspace: Workspace) -> set[str]:
    if not workspace.has_store:
        return set()
    with workspace.open_store() as store:
        return set(load_source_history(store).records)


def _load_form(context: Context) -> tuple[Upload, ReadOptions]:
    """Return the upload and the options that the user set; what they left as detected stays unset."""
    upload = context.values["upload"] = context.workbench.uploads.get_upload(context.get_text("upload"))
    file_name, source_names = get_default_source(upload.path), _list_source_names(context.workbench.workspace)
    source = context.get_text("source", file_name).strip()
    context.values.update(
        source=source, is_known_source=source in source_names, has_example_reports=EXAMPLE_PATH.name in source_names
    )
    keywords: dict[str, Any] = {
        name: context.get_text(name) or None for name in ("id", "date", "encoding", "date_order")
    }
    keywords |= {name: context.get_list(name) for name in ("text", "sheet", "exclude")}
    if sorted(keywords["text"]) == sorted(context.get_list("detected_text")):
        keywords["text"] = None
    is_named = source != file_name or source in source_names
    return upload, build_read_options(keywords | {"source": source if is_named else None})


def _preview_upload(context: Context, upload: Upload, options: ReadOptions) -> None:
    try:
        ((result, _),) = read_sources(context.workbench.workspace, [upload.path], options)
    except SafetyKgError as error:
        raise SafetyKgError(upload.hide_directory(str(error))) from error
    summary = result.summary
    sample_rows = [
        {summary.id_column: report.source_id, summary.date_column: str(report.date or "")}
        | split_sections(report)
        | report.fields
        for report in result.reports[:SAMPLE_COUNT]
    ]
    context.values.update(
        summary=summary,
        detected_text=[] if options.text else summary.text_columns,
        lines=list(describe_read(summary)),
        samples={name: [row[name] for row in sample_rows if row.get(name)] for name in list_columns(summary)},
    )


def show_columns(context: Context) -> PageResult:
    _preview_upload(context, *_load_form(context))
    return {}


def start_build(context: Context) -> PageResult:
    upload, options = _load_form(context)
    source, uploads = context.values["source"], context.workbench.uploads
    # A browser sends only a file's name, so nothing but the user can tell a new export from a different file.
    if context.values["is_known_source"] and context.get_text("update") != source:
        _preview_upload(context, upload, options)
        raise SafetyKgError(f"The graph has a source named {source!r}. Confirm the update, or give another name.")

    def build_upload(workspace: Workspace) -> list[str]:
        try:
            summary = add_reports(workspace, [upload.path], options)
        except SafetyKgError as error:
            raise SafetyKgError(upload.hide_directory(str(error))) from error
        uploads.delete_upload(upload.id)
        (merge,) = summary.sources
        return [*describe_merge(merge), *describe_graph(summary), *describe_read(merge.read)]

    context.workbench.start_job(Job(f"Adding {source}", "/", context.link_variant()), build_upload)
    return RedirectResponse("/progress", 303)


def show_progress(context: Context) -> PageResult:
    return {} if context.workbench.job else RedirectResponse("/", 303)
