"""Convert labelled reports to padded tensors of tokens and targets."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor

from extractors.decoding import BEGIN, INSIDE, LAST, OUTSIDE, RELATION_COUNT, SAME_STEP, UNIT
from extractors.evaluation import LabelledReport
from extractors.model_files import ModelConfig
from extractors.tagger import PASSAGE_LANGUAGE
from extractors.tokens import PAD_TOKEN_ID, UNKNOWN_TOKEN_ID, WORD_START, Integers, hash_ngrams, split_segments

IGNORE_INDEX = -1
MAX_BATCH_SIZE = 768
SAMPLE_BATCH_COUNT = 24
PAD_VALUES = {"token_ids": PAD_TOKEN_ID, "spans": 0, "has_passages": 0}

type Example = dict[str, NDArray[Any]]
type Batch = dict[str, Tensor]


def find_token_range(offsets: Integers, start: int, end: int) -> tuple[int, int] | None:
    indexes = np.flatnonzero((offsets[:, 0] < end) & (offsets[:, 1] > start))
    return (int(indexes[0]), int(indexes[-1])) if len(indexes) else None


def write_span_tags(channel: NDArray[np.int8], token_range: tuple[int, int]) -> bool:
    """Write BILOU tags into `channel`; return False if `token_range` overlaps an earlier span."""
    first, last = token_range
    if channel[first : last + 1].any():
        return False
    channel[first:last], channel[first], channel[last] = INSIDE, BEGIN, UNIT if first == last else LAST
    return True


def build_step_targets(
    report: LabelledReport, offsets: Integers, channel: NDArray[np.int8], config: ModelConfig
) -> Example:
    """Write the step tags into `channel`, and return the step head's targets. Without `links`, pairs are unlabelled."""
    channel[:] = OUTSIDE
    mentions = sorted(
        (*token_range, index)
        for index, step in enumerate(report["steps"])
        for start, end in step["spans"]
        if (token_range := find_token_range(offsets, start, end)) and write_span_tags(channel, token_range)
    )
    if not mentions:
        return {}
    indexes = np.array([mention[2] for mention in mentions])
    links = np.zeros((len(report["steps"]),) * 2, bool)
    for link in report.get("links", []):
        links[link[0], link[1]] = True
    is_same_step = indexes[:, None] == indexes
    pairs = np.stack([links[np.ix_(indexes, indexes)], indexes[:, None] < indexes, is_same_step], -1).astype(np.int8)
    pairs[is_same_step, :SAME_STEP] = IGNORE_INDEX
    pairs[np.eye(len(mentions), dtype=bool) | ("links" not in report)] = IGNORE_INDEX
    return {
        "spans": np.array([mention[:2] for mention in mentions]),
        "concepts": np.array([config.concepts.index(report["steps"][index]["concept"]) for index in indexes]),
        "pairs": pairs,
    }


def build_targets(report: LabelledReport, offsets: Integers, config: ModelConfig) -> Example:
    """Return the targets of one segment; a field that `report` lacks is IGNORE_INDEX."""
    tags = np.full((len(offsets), len(config.entity_types) + 1), IGNORE_INDEX, np.int8)
    passages = np.full(len(offsets), 0 if "passages" in report else IGNORE_INDEX, np.int8)
    if "entities" in report:
        tags[:, [config.entity_types.index(name) for name in report.get("entity_types") or config.entity_types]] = (
            OUTSIDE
        )
        for start, end, entity_type, *_ in sorted(report["entities"], key=lambda entity: entity[0] - entity[1]):
            if token_range := find_token_range(offsets, start, end):
                write_span_tags(tags[:, config.entity_types.index(entity_type)], token_range)
    for start, end, tag, *_ in report.get("passages", []):
        if token_range := find_token_range(offsets, start, end):
            passages[token_range[0] : token_range[1] + 1] = config.passage_tags.index(tag) + 1
    return {
        "tags": tags,
        "passages": passages,
        "spans": np.zeros((1, 2), np.int64),
        "concepts": np.full(1, IGNORE_INDEX),
        "pairs": np.full((1, 1, RELATION_COUNT), IGNORE_INDEX, np.int8),
        **(build_step_targets(report, offsets, tags[:, -1], config) if "steps" in report else {}),
    }


def group_by_length(lengths: Sequence[int], token_budget: int, rng: Random) -> Iterator[list[int]]:
    """Yield groups of indexes with at most `token_budget` padded tokens, or one index."""
    group: list[int] = []
    max_length = 0
    for index in sorted(range(len(lengths)), key=lambda index: lengths[index] * rng.uniform(0.93, 1.07)):
        max_length = max(max_length, lengths[index])
        if group and (len(group) == MAX_BATCH_SIZE or (len(group) + 1) * max_length > token_budget):
            yield group
            group, max_length = [], lengths[index]
        group.append(index)
    if group:
        yield group


def pad_arrays(arrays: Sequence[NDArray[Any]], pad_value: int) -> Tensor:
    padded = np.full((len(arrays), *np.max([array.shape for array in arrays], 0)), pad_value, arrays[0].dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(padded)


def list_pieces(tokenizer: Tokenizer) -> NDArray[np.object_]:
    """Return the vocabulary's pieces, indexed by token id."""
    vocabulary = tokenizer.get_vocab()
    return np.array(sorted(vocabulary, key=vocabulary.__getitem__), object)


def decode_tokens(token_ids: Tensor, pieces: NDArray[np.object_]) -> list[str]:
    """Return the normalised text of each row, without special tokens."""
    rows = (pieces[row[row > UNKNOWN_TOKEN_ID]] for row in token_ids.cpu().numpy())
    return ["".join(row).replace(WORD_START, " ").strip() for row in rows]


def build_ngram_inputs(token_ids: Tensor, spans: Tensor, pieces: NDArray[np.object_]) -> Batch:
    """Return the arguments of `StepHead.classify_ngrams`; a padding span has no row."""
    rows, ranges = pieces[token_ids.cpu().numpy()], spans.cpu().numpy()
    is_span = ranges[..., 1] > 0
    items = zip(np.nonzero(is_span)[0].tolist(), ranges[is_span].tolist(), strict=True)
    buckets, counts = hash_ngrams(rows[row, first : last + 1] for row, (first, last) in items)
    row_counts = np.zeros(is_span.shape, np.int64)
    row_counts[is_span] = counts
    return {"ngram_buckets": torch.from_numpy(buckets).int(), "ngram_row_counts": torch.from_numpy(row_counts)}


def build_batches(
    reports: Iterable[LabelledReport], tokenizer: Tokenizer, config: ModelConfig | None, token_budget: int, rng: Random
) -> list[Batch]:
    """Tokenise `reports` into batches of similar lengths. They hold targets unless `config` is None."""
    examples = [
        {
            "token_ids": segment.token_ids,
            "has_passages": np.array([report.get("lang") == PASSAGE_LANGUAGE]),
            **(build_targets(report, np.array(segment.offsets), config) if config else {}),
        }
        for report in reports
        for segment in split_segments(report["text"], tokenizer)
    ]
    pieces, batches = list_pieces(tokenizer), []
    for group in group_by_length([len(example["token_ids"]) for example in examples], token_budget, rng):
        batch = {
            name: pad_arrays([examples[index][name] for index in group], PAD_VALUES.get(name, IGNORE_INDEX))
            for name in examples[0]
        }
        batches.append(batch | build_ngram_inputs(batch["token_ids"], batch["spans"], pieces) if config else batch)
    return batches


def sample_batches(batches: Sequence[Batch]) -> list[Batch]:
    """Return a fixed sample, for estimating statistics."""
    return Random(0).sample(batches, min(len(batches), SAMPLE_BATCH_COUNT))


def move_batch(batch: Batch, device: torch.device) -> Batch:
    return {name: tensor.to(device) for name, tensor in batch.items()}
