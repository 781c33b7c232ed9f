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
SHINGLE_LENGTH = 6

type Phrases = dict[str, dict[str, list[str]]]


@dataclass(frozen=True)
class Corpus:
    """What may be trained on; `phrases` maps a language and a concept to clauses that state it."""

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
    concepts = set(load_ontology().step_concept_ids)
    for path in sorted(PACKAGED_DATA_DIRECTORY.glob("phrases/*.tsv")):
        for line in path.read_text(encoding="utf-8").splitlines():
            concept, _, phrase = line.partition("\t")
            if concept in concepts:
                phrases.setdefault(path.stem, {}).setdefault(concept, []).append(phrase)
    return phrases


def join_packaged_labels(public_reports: list[LabelledReport]) -> list[LabelledReport]:
    """Give the packaged labels the texts of their public reports. A label's `split` replaces the report's."""
    reports = {report["id"]: report for report in public_reports}
    return [reports[labels["id"]] | labels for labels in read_packaged_reports("labels")]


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


def collect_shingles(text: str) -> set[str]:
    return {text[index : index + SHINGLE_LENGTH] for index in range(len(text) - SHINGLE_LENGTH + 1)}


def remove_duplicates(reports: list[LabelledReport], held_out: list[LabelledReport]) -> list[LabelledReport]:
    """Drop the reports that start like one in `held_out`, and the gas-plant reports that mostly repeat one."""
    prefixes = {normalize_text(report)[:DUPLICATE_PREFIX_LENGTH] for report in held_out}
    # IncidentAI's two sets hold some of the same incidents, edited differently.
    gas_shingles = [collect_shingles(normalize_text(report)) for report in held_out if report["source"] == "hpg-spans"]

    def is_duplicate(report: LabelledReport) -> bool:
        text = normalize_text(report)
        shingles = collect_shingles(text) if report["source"] == "hpg-attributes" else set()
        return text[:DUPLICATE_PREFIX_LENGTH] in prefixes or (
            bool(shingles) and any(3 * len(shingles & other) > len(shingles) + len(other) for other in gas_shingles)
        )

    return [report for report in reports if not is_duplicate(report)]


def read_corpus(data_directory: Path) -> Corpus:
    """Read the `train` splits of `data_directory` and the packaged data, without any report held out for scoring."""
    public_reports = read_reports(data_directory.glob("reports/*"))
    held_out = [report for report in public_reports if report["split"] != "train"]
    held_out += [report for reports in read_evaluation_sets(data_directory).values() for report in reports]
    return Corpus(
        labelled=[
            *read_reports(data_directory.glob("labelled/*.train.jsonl")),
            *remove_duplicates(join_packaged_labels(public_reports), held_out),
            *read_packaged_reports("reports"),
        ],
        pairs=read_packaged_reports("pairs"),
        phrases=read_phrases(),
        unlabelled=[
            {field: report[field] for field in ("lang", "source", "text")}
            for report in remove_duplicates(public_reports, held_out)
            if len(report["text"]) <= MAX_UNLABELLED_LENGTH
        ],
    )
