"""Label batches with teachers' probabilities, and prune a network to a smaller architecture."""

from collections.abc import Iterable, Sequence

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from extractors.decoding import TAG_COUNT, decode_spans
from extractors.model_files import Architecture
from extractors.tokens import PAD_TOKEN_ID
from extractors.training.batches import IGNORE_INDEX, Batch, build_ngram_inputs, move_batch, pad_arrays
from extractors.training.network import Network
from extractors.training.optimization import compute_loss, expand_targets, use_mixed_precision

MAX_SPAN_COUNT = 48


def average_tensors(tensors: Iterable[Tensor]) -> Tensor:
    return torch.stack(list(tensors)).mean(0)


def decode_step_spans(step_tags: Tensor, lengths: Sequence[int]) -> Tensor:
    """Return padded token ranges for tag probabilities of [text, token, tag]."""
    rows = step_tags.clamp(min=1e-9).log().cpu().numpy()
    spans = [
        [(span.first, span.last) for span in decode_spans(row[:length, None])][:MAX_SPAN_COUNT] or [(0, 0)]
        for row, length in zip(rows, lengths, strict=True)
    ]
    return pad_arrays([np.array(ranges) for ranges in spans], 0)


def predict_step_targets(teachers: Sequence[Network], hidden_states: Sequence[Tensor], batch: Batch) -> Batch:
    concepts, pairs = [], []
    for teacher, hidden in zip(teachers, hidden_states, strict=True):
        concept_logits, pair_logits = teacher.step_head(hidden, batch["spans"])
        ngram_logits = teacher.step_head.classify_ngrams(batch["ngram_buckets"], batch["ngram_row_counts"])
        head_weight, ngram_weight = teacher.config.concept_logit_weights
        concepts.append((head_weight * concept_logits.float() + ngram_weight * ngram_logits.float()).softmax(-1))
        pairs.append(pair_logits.float().sigmoid())
    is_span = batch["spans"][..., 1] > 0
    is_pair = (
        is_span[:, None] & is_span[..., None] & ~torch.eye(is_span.shape[1], dtype=torch.bool, device=is_span.device)
    )
    return {
        "concepts": (average_tensors(concepts) * is_span[..., None]).half(),
        "pairs": average_tensors(pairs).masked_fill(~is_pair[..., None], IGNORE_INDEX).half(),
    }


@torch.no_grad()
def label_batch(teachers: Sequence[Network], batch: Batch, pieces: NDArray[np.object_]) -> Batch:
    """Add the teachers' mean outputs as targets. A labelled batch gets only the tags and embedding that it lacks."""
    token_ids = batch["token_ids"]
    is_token = token_ids != PAD_TOKEN_ID
    with use_mixed_precision():
        outputs = [teacher(token_ids) for teacher in teachers]
        batch = {"embedding": outputs[0].embedding} | batch
        tags = average_tensors(output.tags.float().softmax(-1) for output in outputs) * is_token[..., None, None]
        if "tags" in batch:
            is_unlabelled = batch["tags"][..., None] == IGNORE_INDEX
            return batch | {"tags": tags.where(is_unlabelled, expand_targets(batch["tags"], TAG_COUNT)).half()}
        passages = average_tensors(output.passages.float().softmax(-1) for output in outputs)
        passages *= (is_token & batch["has_passages"])[..., None]
        spans = decode_step_spans(tags[:, :, -1], is_token.sum(1).tolist())
        batch = batch | move_batch({"spans": spans, **build_ngram_inputs(token_ids, spans, pieces)}, token_ids.device)
        step_targets = predict_step_targets(teachers, [output.hidden for output in outputs], batch)
    return batch | step_targets | {"tags": tags.half(), "passages": passages.half()}


def measure_importance(network: Network, batches: Sequence[Batch]) -> dict[str, Tensor]:
    """Estimate, to first order, the loss of removing each input column of the layers' output projections."""
    importance: dict[str, Tensor] = {}
    for batch in batches:
        with use_mixed_precision():
            loss = compute_loss(network, batch)
        loss.backward()
        for name, parameter in network.named_parameters():
            if name.endswith("_output.weight") and parameter.grad is not None:
                importance[name] = importance.get(name, 0) + (parameter.detach() * parameter.grad).sum(0).abs()
        network.zero_grad()
    return importance


def prune_network(network: Network, architecture: Architecture, batches: Sequence[Batch]) -> Network:
    """Keep evenly spaced layers and, in each, the attention heads and feed-forward units that matter most."""
    importance, weights = measure_importance(network, batches), network.state_dict()
    pruned_weights = {name: tensor for name, tensor in weights.items() if not name.startswith("encoder.layers.")}
    layer_indexes = np.linspace(0, len(network.encoder.layers) - 1, architecture.layer_count).round().astype(int)
    for new_index, index in enumerate(layer_indexes):
        prefix = f"encoder.layers.{index}."
        layer = network.encoder.layers[index].state_dict()
        head_scores = importance[f"{prefix}attention_output.weight"].view(-1, architecture.head_size).sum(1)
        heads = head_scores.topk(architecture.head_count).indices
        units = importance[f"{prefix}feed_forward_output.weight"].topk(architecture.feed_forward_size).indices
        for kind in ("weight", "bias"):
            by_head = layer[f"attention_input.{kind}"].unflatten(0, (3, -1, architecture.head_size))
            layer[f"attention_input.{kind}"] = by_head[:, heads].flatten(0, 2)
            layer[f"feed_forward_input.{kind}"] = layer[f"feed_forward_input.{kind}"][units]
        by_head = layer["attention_output.weight"].unflatten(1, (-1, architecture.head_size))
        layer["attention_output.weight"] = by_head[:, heads].flatten(1)
        layer["feed_forward_output.weight"] = layer["feed_forward_output.weight"][:, units]
        pruned_weights |= {f"encoder.layers.{new_index}.{name}": tensor for name, tensor in layer.items()}
    pruned = Network(msgspec.structs.replace(network.config, architecture=architecture))
    pruned.load_state_dict(pruned_weights)
    return pruned.to(batches[0]["token_ids"].device)
