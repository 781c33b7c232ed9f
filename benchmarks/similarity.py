"""nDCG@20 of `kg similar --all`, beside TF-IDF and an off-the-shelf sentence embedding.

Usage: python -m benchmarks.similarity DATA_DIRECTORY

Each set is built into a graph from ids and texts alone. Two reports are as relevant as the codes that they share.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

import kg
from benchmarks.corpus import Record, read_records, write_records
from extractors.embedder import load_model

CUTOFF = 20
CODE_FIELDS = {
    "osha-2015": ("event_type", "human_factor", "environmental_factor"),
    "phmsa": ("cause", "subcause"),
    "hpg-attributes": ("gas", "cause", "result", "time_span", "operation"),
    "mhlw": ("accident_type", "agent"),
}
# IncidentAI's double labels, such as "leak and injury", as their two parts.
DOUBLE_CODES = {"gas": {"c": "ab"}, "result": {"c": "aP", "d": "aH", "e": "bP", "f": "bH", "g": "PH"}}
GAINS_BY_SHARED_PART_COUNT = (0, 1, 1.5)
ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def compute_gains(records: Sequence[Record], fields: Sequence[str]) -> np.ndarray:
    """Return the relevance of each report to each other one; an absent code and "Other" match nothing."""
    gains = np.zeros((len(records), len(records)))
    for field in fields:
        values = [record.get("codes", {}).get(field) or "Other" for record in records]
        codes, indexes = np.unique(values, return_inverse=True)
        parts = [set(DOUBLE_CODES.get(field, {}).get(code, [code])) - {"Other"} for code in codes]
        table = np.array([[GAINS_BY_SHARED_PART_COUNT[len(first & second)] for second in parts] for first in parts])
        gains += table[np.ix_(indexes, indexes)]
    np.fill_diagonal(gains, 0)
    return gains


def compute_ndcg(gains: np.ndarray, neighbours: np.ndarray) -> float:
    """`neighbours` has the indexes of each report's hits. A report with no relevant other is left out."""
    discounts = 1 / np.log2(np.arange(CUTOFF) + 2)
    ideal = -np.sort(-gains)[:, :CUTOFF] @ discounts
    achieved = np.take_along_axis(gains, neighbours, 1) @ discounts
    return float(100 * np.mean(achieved[ideal > 0] / ideal[ideal > 0]))


def find_neighbours(similarities: np.ndarray) -> np.ndarray:
    np.fill_diagonal(similarities, -np.inf)
    return np.argsort(-similarities, kind="stable")[:, :CUTOFF]


def search_by_tfidf(texts: Sequence[str], is_english: bool) -> np.ndarray:
    options = {} if is_english else {"analyzer": "char", "ngram_range": (1, 3)}
    vectors = TfidfVectorizer(sublinear_tf=True, **options).fit_transform(texts)
    return find_neighbours((vectors @ vectors.T).toarray())


def search_by_embedding(texts: Sequence[str], model_name: str) -> np.ndarray:
    vectors = load_model(model_name, allow_download=True).encode(texts, normalize_embeddings=True)
    return find_neighbours(vectors @ vectors.T)


def search_by_graph(texts: Sequence[str]) -> np.ndarray:
    with tempfile.TemporaryDirectory() as directory:
        records = ({"id": str(index), "text": text} for index, text in enumerate(texts))
        graph = kg.open_graph(Path(directory, "graph"))
        graph.add_reports(write_records(Path(directory, "reports.jsonl"), records), id="id", text="text")
        frame = graph.find_all_neighbours(limit=CUTOFF)
    hits = dict(zip(frame["id"], frame["similar"], strict=True))
    return np.array([[int(hit["id"]) for hit in hits[str(index)]] for index in range(len(texts))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--split", default="dev")
    parser.add_argument("--sets", nargs="+", choices=CODE_FIELDS, default=list(CODE_FIELDS))
    parser.add_argument("--english-model", default=ENGLISH_MODEL, help="The baseline for the English sets.")
    parser.add_argument(
        "--japanese-model", default=MULTILINGUAL_MODEL, help="That for the Japanese sets; empty for none."
    )
    arguments = parser.parse_args()
    print(f"English baseline: {arguments.english_model}\nJapanese baseline: {arguments.japanese_model}")
    print(f"{'set':16}{'reports':>8}{'TF-IDF':>8}{'embedding':>11}{'safety-kg':>11}{'ratio':>7}")
    for name in arguments.sets:
        records = read_records(arguments.data_directory / "reports" / f"{name}.jsonl.gz")
        records = [record for record in records if record["split"] == arguments.split]
        texts, is_english = [record["text"] for record in records], records[0]["lang"] == "en"
        gains = compute_gains(records, CODE_FIELDS[name])
        tfidf = compute_ndcg(gains, search_by_tfidf(texts, is_english))
        model_name = arguments.english_model if is_english else arguments.japanese_model
        embedding = compute_ndcg(gains, search_by_embedding(texts, model_name)) if model_name else np.nan
        ours = compute_ndcg(gains, search_by_graph(texts))
        ratio = ours / np.nanmax([tfidf, embedding])
        print(f"{name:16}{len(texts):8,}{tfidf:8.1f}{embedding:11.1f}{ours:11.1f}{ratio:7.2f}", flush=True)


if __name__ == "__main__":
    main()
