"""Unsupervised SimCSE (Gao, Yao and Chen, 2021): two dropout views of one text are a positive pair."""

import random
from collections.abc import Callable, Iterable
from itertools import batched
from typing import Any

from extractors.embedder import split_windows
from ontology.errors import SafetyKgError

BATCH_SIZE = 32
LEARNING_RATE = 3e-5
TEMPERATURE = 0.05
MAX_TEXT_COUNT = 20_000
SEED = 0


def tune_model(model: Any, texts: Iterable[str], epoch_count: int, report_progress: Callable[[int, int], None]) -> None:
    """Tune the SentenceTransformer `model` in place; `report_progress` takes the batches done and in all."""
    import torch

    generator = random.Random(SEED)
    # A repeated text would be its own negative; sorting makes the result independent of the order given.
    distinct_texts = sorted(set(texts))
    if len(distinct_texts) < 2:
        raise SafetyKgError(f"Tuning needs at least 2 different reports; the graph has {len(distinct_texts)}.")
    sample = generator.sample(distinct_texts, min(len(distinct_texts), MAX_TEXT_COUNT))
    batches: list[tuple[str, ...]] = []
    for _ in range(epoch_count):
        windows = [generator.choice(split_windows(model, text)) for text in sample]
        generator.shuffle(windows)
        batches += batched(windows, BATCH_SIZE, strict=False)

    optimizer = torch.optim.AdamW(model.parameters(), lr=LEARNING_RATE)
    model.train()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(SEED)
        for done_count, batch in enumerate(batches):
            report_progress(done_count, len(batches))
            views = [model(model.preprocess(list(batch)))["sentence_embedding"] for _ in range(2)]
            first, second = map(torch.nn.functional.normalize, views)
            torch.nn.functional.cross_entropy(first @ second.T / TEMPERATURE, torch.arange(len(batch))).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
    model.eval()
    report_progress(len(batches), len(batches))
