"""Coverage and speed of term linking: `python -m benchmarks.linking DATA_DIRECTORY [--sample 200]`."""

import argparse
import json
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ontology import load_ontology
from ontology.linking import TermLinker
from ontology.normalization import normalize_term

CONTEXT_LENGTH = 25


class Mention(NamedTuple):
    """A labelled entity with the text around it."""

    term: str
    entity_type: str
    language: str
    context: str


def read_mentions(data_directory: Path, split: str) -> Iterator[Mention]:
    for path in sorted((data_directory / "labelled").glob(f"*.{split}.jsonl")):
        with path.open(encoding="utf-8") as file:
            for report in map(json.loads, file):
                text = report["text"]
                for start, end, entity_type, *_ in report.get("entities", ()):
                    context = " ".join(text[max(0, start - CONTEXT_LENGTH) : end + CONTEXT_LENGTH].split())
                    yield Mention(normalize_term(text[start:end]), entity_type, report["lang"], context)


def link_mention(linker: TermLinker, mention: Mention) -> str | None:
    return linker.link(mention.term, mention.entity_type, mention.language)


def print_coverage(linker: TermLinker, mentions: list[Mention], split: str) -> None:
    """Print the share of mentions linked, beside the share that exact label look-up finds."""
    ontology = load_ontology()
    outcomes = defaultdict(list)
    for mention in mentions:
        outcome = (ontology.find_concept(mention.term) is not None, link_mention(linker, mention) is not None)
        for subset in ("all", mention.language, mention.entity_type):
            outcomes[subset].append(outcome)
    print(f"\n{split:12}{'mentions':>10}{'exact label':>14}{'linker':>10}")
    for subset, rows in sorted(outcomes.items()):
        exact_share, linked_share = (sum(column) / len(rows) for column in zip(*rows, strict=True))
        print(f"{subset:12}{len(rows):10}{exact_share:14.1%}{linked_share:10.1%}")


def print_speed(mentions: list[Mention]) -> None:
    distinct_mentions = {mention._replace(context="") for mention in mentions}
    start_time = time.process_time()
    linker = TermLinker(load_ontology())
    for mention in distinct_mentions:
        link_mention(linker, mention)
    print(f"{len(distinct_mentions)} distinct terms in {time.process_time() - start_time:.2f} s of CPU, with indexing")


def print_sample(linker: TermLinker, mentions: list[Mention], sample_size: int, seed: int) -> None:
    """Print random linked mentions, for a judgement of precision."""
    linked_mentions = [mention for mention in mentions if link_mention(linker, mention)]
    for mention in random.Random(seed).sample(linked_mentions, sample_size):
        print(mention.term, link_mention(linker, mention), mention.context, sep="\t")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--sample", type=int, default=0, help="number of linked dev mentions to print")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print_speed(list(read_mentions(arguments.data_directory, "train")))
    linker = TermLinker(load_ontology())
    mentions = {split: list(read_mentions(arguments.data_directory, split)) for split in ("dev", "transfer")}
    for split, split_mentions in mentions.items():
        print_coverage(linker, split_mentions, split)
    print_sample(linker, mentions["dev"], arguments.sample, arguments.seed)


if __name__ == "__main__":
    main()
