"""Extraction of many texts, on the local cores or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager

from extractors.extraction import Extraction
from kg.models import Models
from ontology.errors import SafetyKgError

BATCH_CHARACTER_COUNT = 8000
PENDING_BATCHES_PER_WORKER = 8
SCHEDULER_TIMEOUT_SECONDS = 10


def extract_batch(models: Models, version: str, texts: Sequence[str]) -> list[Extraction]:
    """The task of one worker; a remote one may have another release installed, so `version` is checked."""
    if models.get_version() != version:
        raise SafetyKgError(
            f"A worker has model {models.get_version()}, but the build uses {version}. "
            "Install the same safety-kg release on every worker."
        )
    return list(map(models.load_extractor().extract, texts))


def group_texts(texts: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    character_count = 0
    for text in texts:
        batch.append(text)
        character_count += len(text)
        if character_count >= BATCH_CHARACTER_COUNT:
            yield batch
            batch, character_count = [], 0
    if batch:
        yield batch


@contextmanager
def open_executor(scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """Yield an executor and its number of workers: one thread a core, or the Dask cluster at `scheduler`."""
    if scheduler is None:
        core_count = os.process_cpu_count() or 1
        with ThreadPoolExecutor(core_count) as executor:
            yield executor, core_count
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise SafetyKgError("--scheduler needs Dask. Install safety-kg with the extra 'cluster'.") from error
    try:
        client = Client(scheduler, timeout=SCHEDULER_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SafetyKgError(f"Cannot reach a Dask scheduler at {scheduler!r}: {error}") from error
    with client:
        if not (thread_count := sum(client.nthreads().values())):
            raise SafetyKgError(f"The Dask scheduler at {scheduler!r} has no workers. Start one with `dask worker`.")
        yield client.get_executor(pure=False), thread_count


def extract_texts(
    texts: Iterable[str], models: Models, scheduler: str | None = None
) -> Generator[tuple[str, Extraction]]:
    """Yield each text with its extraction, in order; only a few batches are in memory at a time."""
    version = models.get_version()
    pending: deque[tuple[list[str], Future[list[Extraction]]]] = deque()
    with open_executor(scheduler) as (executor, worker_count):
        try:
            for batch in group_texts(texts):
                pending.append((batch, executor.submit(extract_batch, models, version, batch)))
                if len(pending) >= worker_count * PENDING_BATCHES_PER_WORKER:
                    yield from _take_first_batch(pending)
            while pending:
                yield from _take_first_batch(pending)
        finally:
            for _, future in pending:
                future.cancel()


def _take_first_batch(pending: deque[tuple[list[str], Future[list[Extraction]]]]) -> Iterator[tuple[str, Extraction]]:
    batch, future = pending.popleft()
    return zip(batch, future.result(), strict=True)
