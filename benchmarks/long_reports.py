"""Time and memory by the length of one report: `python -m benchmarks.long_reports DATA`."""

import sys
import tempfile
from pathlib import Path

from benchmarks.corpus import write_records
from benchmarks.processes import measure_command
from kg.readers import read_reports


def main(data_directory: Path) -> None:
    reports = read_reports(data_directory / "files/HazmatCases(137).json").reports
    longest = max((report.text for report in reports), key=len)
    for length in (100, len(longest), 10 * len(longest)):
        with tempfile.TemporaryDirectory() as name:
            text = (longest * (length // len(longest) + 1))[:length]
            path = write_records(Path(name, "report.jsonl"), [{"id": "1", "text": text}])
            print(
                f"{length:,} characters: {measure_command('build', path, '--graph', Path(name, 'graph'))}", flush=True
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
