"""Train the tagger: distil a student on a GPU, or refine a model on a CPU. Model directories go to WORK_DIRECTORY."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from extractors.training.pipeline import DISTILLATION_STAGES, STAGES, Options, run_stage


def main() -> None:
    parser = argparse.ArgumentParser("python -m extractors.training", description=__doc__)
    parser.add_argument("data_directory", type=Path, help="holds labelled/ and reports/")
    parser.add_argument("work_directory", type=Path)
    parser.add_argument(
        "--stages", nargs="+", choices=STAGES, default=DISTILLATION_STAGES, help="default: all but refine"
    )
    parser.add_argument("--teacher", default="FacebookAI/xlm-roberta-large")
    parser.add_argument("--embedder", default="sentence-transformers/paraphrase-multilingual-mpnet-base-v2")
    parser.add_argument("--student", default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    parser.add_argument("--teacher-seconds", type=float, default=300)
    parser.add_argument("--parent-seconds", type=float, default=150)
    parser.add_argument("--student-seconds", type=float, default=480)
    parser.add_argument("--data-fraction", type=float, default=1.0, help="below 1 for a trial run")
    parser.add_argument("--initial-model", type=Path, help="what refine starts from; default: the shipped model")
    parser.add_argument("--refine-seconds", type=float, default=7200)
    parser.add_argument("--seed", type=int, default=0, help="for refine's sampling")
    arguments = vars(parser.parse_args())
    stages, options = arguments.pop("stages"), Options(**arguments)
    options.work_directory.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(os.cpu_count(), get_context("spawn"), max_tasks_per_child=1) as executor:
        for stage in stages:
            list(executor.map(partial(run_stage, options, stage), range(STAGES[stage][1])))


if __name__ == "__main__":
    main()
