"""Read the training, unlabelled and evaluation reports. Importing this module does not load torch."""

import gzip
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from extractors.evaluation import LabelledReport
from ontology import load_ontology

PACKAGED_DATA_DIRECTORY = Path(__file__).with_name("data")
MAX_UNLABELLED_LENGTH = 2200
DUPLICATE_PREFIX_LENGTH = 100
# These reports are edited copies of gas-plant reports, among them those held out for scoring.
EXCLUDED_SOURCE = "hpg-attributes"

# In a phrase file, this stands for the concept of a clause that states no step.
NO_STEP = "none"

type Phrases = dict[str, dict[str, list[str]]]


@dataclass(frozen=True)
class Corpus:
    """What may be trained on; `phrases` maps a language and a concept, or NO_STEP, to clauses that state it."""

    labelled: list[LabelledReport]
    pairs: list[LabelledReport]
    phrases: Phrases
    unlabelled: list[LabelledReport]


def read_reports(paths: Iterable[Path]) -> list[LabelledReport]:
    contents = (
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in sorted(paths)
    )
    return [report for content in contents for report in msgspec.json.Decoder().decode_lines(content)]


def read_packaged_reports(kind: str) -> list[LabelledReport]:
    """Read the model-written `reports` or `pairs`, or the `labels` of public reports."""
    return read_reports(PACKAGED_DATA_DIRECTORY.glob(f"{kind}/*.jsonl"))


def read_phrases() -> Phrases:
    phrases: Phrases = {}
    concepts = {*load_ontology().step_concept_ids, NO_STEP}
    for path in sorted(PACKAGED_DATA_DIRECTORY.glob("phrases/*.tsv")):
        for line in path.read_text(encoding="utf-8").splitlines():
            concept, _, phrase = line.partition("\t")
            if concept in concepts:
                phrases.setdefault(path.stem, {}).setdefault(concept, []).append(phrase)
    return phrases


def join_packaged_labels(public_reports: list[LabelledReport]) -> list[LabelledReport]:
    """Give the packaged labels the texts of their public reports. A label's `split` replaces the report's."""
    reports = {report["id"]: report for report in public_reports}
    return [reports[labels["id"]] | labels for labels in read_packaged_reports("labels") if labels["id"] in reports]


def read_evaluation_sets(data_directory: Path) -> dict[str, list[LabelledReport]]:
    """Return the dev and transfer sets by name, such as `en.dev`."""
    paths = sorted(data_directory.glob("labelled/*.jsonl"))
    sets = {path.stem: read_reports([path]) for path in paths if not path.stem.endswith(".train")}
    for report in join_packaged_labels(read_reports(data_directory.glob("reports/*"))):
        if report["split"] != "train":
            sets.setdefault(f"{report['source']}.{report['split']}", []).append(report)
    return sets


def normalize_text(report: LabelledReport) -> str:
    return re.sub(r"\W", "", unicodedata.normalize("NFKC", report["text"]).lower())


def remove_held_out(reports: list[LabelledReport], held_out: list[LabelledReport]) -> list[LabelledReport]:
    """Drop the reports that start like one in `held_out`, and those of EXCLUDED_SOURCE."""
    prefixes = {normalize_text(report)[:DUPLICATE_PREFIX_LENGTH] for report in held_out}
    return [
        report
        for report in reports
        if report["source"] != EXCLUDED_SOURCE and normalize_text(report)[:DUPLICATE_PREFIX_LENGTH] not in prefixes
    ]


def read_corpus(data_directory: Path) -> Corpus:
    """Read the `train` splits of `data_directory` and the packaged data, without any report held out for scoring."""
    public_reports = read_reports(data_directory.glob("reports/*"))
    held_out = [report for report in public_reports if report["split"] != "train"]
    held_out += [report for reports in read_evaluation_sets(data_directory).values() for report in reports]
    given_reports = read_reports(data_directory.glob("labelled/*.train.jsonl"))
    extended_reports = remove_held_out(join_packaged_labels(public_reports + given_reports), held_out)
    # A packaged label can add steps to a given report, which it then replaces.
    labelled = {report["id"]: report for report in given_reports + extended_reports}
    return Corpus(
        labelled=[*labelled.values(), *read_packaged_reports("reports")],
        pairs=read_packaged_reports("pairs"),
        phrases=read_phrases(),
        unlabelled=[
            {field: report[field] for field in ("lang", "source", "text")}
            for report in remove_held_out(public_reports, held_out)
            if len(report["text"]) <= MAX_UNLABELLED_LENGTH
        ],
    )
