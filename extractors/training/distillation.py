"""Label batches with a teacher's probabilities and hidden states."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from extractors.decoding import TAG_COUNT, decode_spans
from extractors.tokens import PAD_TOKEN_ID
from extractors.training.batches import IGNORE_INDEX, Batch, build_ngram_inputs, move_batch, pad_arrays, sample_batches
from extractors.training.network import FEATURE_SIZE, Network
from extractors.training.optimization import FEATURE_SCALE, expand_targets, use_mixed_precision

MAX_SPAN_COUNT = 48


def compute_principal_components(vectors: Tensor, count: int) -> Tensor:
    """Return the `count` directions in which the rows of `vectors` vary most, as columns."""
    eigenvectors: Tensor = torch.linalg.eigh(vectors.T.cov().cpu()).eigenvectors
    return eigenvectors[:, -count:].flip(1).to(vectors.device)


@torch.no_grad()
def fit_feature_projection(teacher: Network, batches: Sequence[Batch]) -> None:
    """Project the hidden states of `teacher` to their principal components, with a mean variance of 1."""
    inputs = (batch["token_ids"] for batch in sample_batches(batches))
    states = torch.cat([teacher(token_ids).hidden[token_ids != PAD_TOKEN_ID] for token_ids in inputs])
    components = compute_principal_components(states, FEATURE_SIZE)
    components /= (states @ components).var(0).mean().sqrt()
    teacher.feature_projection.load_state_dict({"weight": components.T, "bias": -states.mean(0) @ components})


def decode_step_spans(step_tags: Tensor, lengths: Sequence[int]) -> Tensor:
    """Return padded token ranges for tag probabilities of [text, token, tag]."""
    rows = step_tags.clamp(min=1e-9).log().cpu().numpy()
    spans = [
        [(span.first, span.last) for span in decode_spans(row[:length, None])][:MAX_SPAN_COUNT] or [(0, 0)]
        for row, length in zip(rows, lengths, strict=True)
    ]
    return pad_arrays([np.array(ranges) for ranges in spans], 0)


def predict_step_targets(teacher: Network, hidden: Tensor, batch: Batch) -> Batch:
    concept_logits, pair_logits = teacher.step_head(hidden, batch["spans"])
    ngram_logits = teacher.step_head.classify_ngrams(batch["ngram_buckets"], batch["ngram_row_counts"])
    head_weight, ngram_weight = teacher.config.concept_logit_weights
    concepts = (head_weight * concept_logits.float() + ngram_weight * ngram_logits.float()).softmax(-1)
    is_span = batch["spans"][..., 1] > 0
    is_pair = (
        is_span[:, None] & is_span[..., None] & ~torch.eye(is_span.shape[1], dtype=torch.bool, device=is_span.device)
    )
    return {
        "concepts": (concepts * is_span[..., None]).half(),
        "pairs": pair_logits.float().sigmoid().masked_fill(~is_pair[..., None], IGNORE_INDEX).half(),
    }


@torch.no_grad()
def label_batch(teacher: Network, batch: Batch, pieces: NDArray[np.object_], *, with_features: bool) -> Batch:
    """Add the outputs of `teacher` as targets. A labelled batch gets only the tags and embedding that it lacks."""
    token_ids = batch["token_ids"]
    is_token = token_ids != PAD_TOKEN_ID
    with use_mixed_precision():
        output = teacher(token_ids)
        batch = {"embedding": output.embedding} | batch
        if with_features:
            features = teacher.feature_projection(output.hidden).float() * FEATURE_SCALE
            batch["features"] = features.round().clamp(-127, 127).to(torch.int8)
        tags = output.tags.float().softmax(-1) * is_token[..., None, None]
        if "tags" in batch:
            is_unlabelled = batch["tags"][..., None] == IGNORE_INDEX
            return batch | {"tags": tags.where(is_unlabelled, expand_targets(batch["tags"], TAG_COUNT)).half()}
        passages = output.passages.float().softmax(-1) * (is_token & batch["has_passages"])[..., None]
        spans = decode_step_spans(tags[:, :, -1], is_token.sum(1).tolist())
        batch |= move_batch({"spans": spans, **build_ngram_inputs(token_ids, spans, pieces)}, token_ids.device)
        batch |= predict_step_targets(teacher, output.hidden, batch)
    return batch | {"tags": tags.half(), "passages": passages.half()}
