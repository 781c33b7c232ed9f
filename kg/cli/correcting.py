"""`kg correct`."""

import re
from typing import Annotated

from typer import Argument, BadParameter, Option

from kg.cli.options import GraphOptions


def _parse_pairs(option: str, values: list[str] | None, pattern: str, example: str) -> list[tuple[str, str]]:
    pairs = []
    for value in values or ():
        if not (match := re.fullmatch(pattern, value, re.DOTALL)):
            raise BadParameter(f"{value!r} is not of the form {example}", param_hint=option)
        pairs.append((match[1], match[2]))
    return pairs


def _parse_links(option: str, values: list[str] | None) -> list[tuple[int, int]]:
    pairs = _parse_pairs(option, values, r"(\d{1,9})[,>](\d{1,9})", "2,3")
    return [(int(cause), int(effect)) for cause, effect in pairs]


def correct_report(
    options: GraphOptions,
    report_id: Annotated[str | None, Argument(metavar="ID")] = None,
    reject: Annotated[list[int] | None, Option(metavar="STEP", help="Reject a step, numbered as in kg show.")] = None,
    relabel: Annotated[list[str] | None, Option(metavar="STEP=CONCEPT", help="Give a step another concept.")] = None,
    add: Annotated[list[str] | None, Option(metavar="CONCEPT=QUOTE", help="Add a step for these words.")] = None,
    link: Annotated[list[str] | None, Option(metavar="CAUSE,EFFECT", help="Add a causal link between steps.")] = None,
    unlink: Annotated[list[str] | None, Option(metavar="CAUSE,EFFECT", help="Reject a causal link.")] = None,
    undo: Annotated[list[int] | None, Option(metavar="CORRECTION", help="Delete a correction, by its id.")] = None,
    is_listing: Annotated[bool, Option("--list", help="Only list the corrections.")] = False,
) -> None:
    """Reject, relabel or add steps and links of a report; then list its corrections."""
    from kg import correcting
    from kg.cli.output import print_answer

    report_id = report_id or ""
    relabels = _parse_pairs("--relabel", relabel, r"(\d{1,9})=(.+)", "2=leak")
    additions = _parse_pairs("--add", add, r"(.+?)=(.+)", "leak='oil ran out'")
    edits: list[correcting.Edit] = [
        *(correcting.RelabelStep(report_id, int(number), concept) for number, concept in relabels),
        *(correcting.AddStep(report_id, quote, concept) for concept, quote in additions),
        *(correcting.AddLink(report_id, *numbers) for numbers in _parse_links("--link", link)),
        *(correcting.RejectLink(report_id, *numbers) for numbers in _parse_links("--unlink", unlink)),
        *(correcting.RejectStep(report_id, number) for number in reject or ()),
    ]
    if edits and not report_id:
        raise BadParameter("a correction needs the id of its report", param_hint="ID")
    if is_listing == bool(edits or undo):
        raise BadParameter("give either --list, or a change such as --reject STEP")
    workspace = options.open_workspace()
    if report_id and undo:
        with workspace.read() as snapshot:
            for correction_id in undo:
                correcting.find_correction(snapshot, report_id, correction_id)
    if not is_listing:
        correcting.correct_reports(workspace, edits, undo or ())
    with workspace.read() as snapshot:
        answer = correcting.list_corrections(snapshot, report_id)
    print_answer(answer, options.format)
