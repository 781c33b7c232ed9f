"""The public reports, as the benchmarks read them."""

import gzip
import json
import random
from collections.abc import Iterable
from pathlib import Path
from typing import Any

type Record = dict[str, Any]


def read_records(path: Path) -> list[Record]:
    """Read JSON Lines, compressed or not."""
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in content.splitlines()]


def shuffle_reports(data_directory: Path) -> list[Record]:
    """Return the reports of every source in one fixed random order; `collection` is a category to filter by."""
    records = [record for path in sorted(data_directory.glob("reports/*.jsonl.gz")) for record in read_records(path)]
    random.Random(0).shuffle(records)
    return [
        {"id": record["id"], "date": record.get("date"), "collection": record["source"], "text": record["text"]}
        for record in records
    ]


def write_records(path: Path, records: Iterable[Record]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records)
    return path
