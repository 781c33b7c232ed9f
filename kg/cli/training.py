"""`kg train` and `kg evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kg.cli.options import GraphOptions
from ontology.errors import SafetyKgError


def train_model(
    options: GraphOptions,
    file: Annotated[Path | None, Argument(help="Labelled JSON Lines; by default, the corrected reports.")] = None,
    reset: Annotated[bool, Option("--reset", help="Return to the shipped model.")] = False,
) -> None:
    """Adapt the tagger to your labels, and extract the graph with it."""
    from kg import training
    from kg.cli.output import print_answer, print_notes

    if reset and file:
        raise SafetyKgError(f"Both {file} and --reset were given. Give one of them.")
    if reset:
        training.reset_model(options.open_workspace())
        print_notes(["This graph uses the shipped model."], options.format)
    else:
        print_answer(training.train_model(options.open_workspace(), file), options.format)


def evaluate_model(
    options: GraphOptions,
    file: Annotated[Path | None, Argument(help="Labelled JSON Lines; by default, those of the last training.")] = None,
) -> None:
    """Score the graph's tagger beside the shipped one, on held-back reports."""
    from kg import training
    from kg.cli.output import print_answer

    print_answer(training.evaluate_model(options.open_workspace(), file), options.format)
