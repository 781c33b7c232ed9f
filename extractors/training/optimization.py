"""The loss and the training loop, for a CPU or a GPU."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from random import Random

import torch
from torch import Tensor, nn
from torch.nn import functional

from extractors.tokens import PAD_TOKEN_ID, UNKNOWN_TOKEN_ID
from extractors.training.batches import Batch
from extractors.training.network import Network

WARMUP_FRACTION = 0.06
LOG_INTERVAL = 1000
# Feature targets are stored as int8, in steps of 1 / FEATURE_SCALE.
FEATURE_SCALE = 12
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    """Training ends after `epoch_count` passes or `max_seconds`, whichever comes first.

    Token embeddings are frozen by default, so that tokens absent from the data keep their pretrained neighbours.
    """

    encoder_learning_rate: float
    head_learning_rate: float
    ngram_learning_rate: float
    token_learning_rate: float = 0.0
    epoch_count: float = inf
    max_seconds: float = inf
    dropout: float = 0.0
    token_dropout: float = 0.0
    seed: int = 0


def get_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def use_mixed_precision() -> torch.autocast:
    return torch.autocast("cuda", torch.bfloat16, enabled=torch.cuda.is_available())


def expand_targets(targets: Tensor, class_count: int) -> Tensor:
    """Return distributions for class indexes or distributions; IGNORE_INDEX gives zeros."""
    if targets.is_floating_point():
        return targets.float()
    return (targets[..., None] == torch.arange(class_count, device=targets.device)).float()


def compute_cross_entropy(logits: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
    """Return the mean over the labelled rows; `smoothing` applies to class indexes only."""
    distributions = expand_targets(targets, logits.shape[-1])
    if smoothing and not targets.is_floating_point():
        distributions = (1 - smoothing) * distributions + smoothing * distributions.mean(-1, keepdim=True)
    return -(distributions * logits.float().log_softmax(-1)).sum() / distributions.sum().clamp(min=1)


def compute_loss(network: Network, batch: Batch) -> Tensor:
    output = network(batch["token_ids"])
    concept_logits, pair_logits = network.step_head(output.hidden, batch["spans"])
    # The n-gram classifier has its own loss: under a joint one, the faster learner leaves the other no error.
    ngram_logits = network.step_head.classify_ngrams(batch["ngram_buckets"], batch["ngram_row_counts"])
    pairs = batch["pairs"].float()
    pair_losses = functional.binary_cross_entropy_with_logits(pair_logits.float(), pairs.clamp(min=0), reduction="none")
    loss = (
        10 * compute_cross_entropy(output.tags[:, :, :-1], batch["tags"][:, :, :-1])
        + 2 * compute_cross_entropy(output.tags[:, :, -1], batch["tags"][:, :, -1])
        + 0.4 * compute_cross_entropy(output.passages, batch["passages"])
        + 0.7 * compute_cross_entropy(concept_logits, batch["concepts"], smoothing=0.03)
        + 0.3 * compute_cross_entropy(ngram_logits, batch["concepts"], smoothing=0.03)
        + 4 * (pair_losses * (pairs >= 0)).sum() / (pairs >= 0).sum().clamp(min=20)
    )
    if "embedding" in batch:
        loss = loss + 2.5 * (1 - (output.embedding * batch["embedding"]).sum(-1)).mean()
    if "features" in batch:
        errors = (network.feature_projection(output.hidden).float() - batch["features"] / FEATURE_SCALE).square()
        is_token = batch["token_ids"] != PAD_TOKEN_ID
        loss = loss + (errors.mean(-1) * is_token).sum() / is_token.sum()
    return loss


def create_optimizer(network: Network, schedule: Schedule) -> torch.optim.Optimizer:
    def get_learning_rate(name: str) -> float:
        if name.startswith("encoder.token_embedding."):
            return schedule.token_learning_rate
        if name.startswith(("encoder.", "bigram_")):
            return schedule.encoder_learning_rate
        return schedule.ngram_learning_rate if "ngram" in name else schedule.head_learning_rate

    groups: dict[float, list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        learning_rate = get_learning_rate(name)
        parameter.requires_grad_(learning_rate > 0)
        if learning_rate:
            groups.setdefault(learning_rate, []).append(parameter)
    options = [{"params": parameters, "peak_learning_rate": rate} for rate, parameters in groups.items()]
    return torch.optim.AdamW(options, betas=(0.9, 0.98), weight_decay=0.02, fused=True)


def schedule_batches(batches: Sequence[Batch], schedule: Schedule) -> Iterator[tuple[float, Batch]]:
    """Yield shuffled batches, each with the fraction of `schedule` that has passed."""
    rng, start_time, step_count = Random(schedule.seed), time.monotonic(), 0
    while True:
        for batch in rng.sample(batches, len(batches)):
            elapsed_seconds = time.monotonic() - start_time
            progress = max(
                (step_count + 0.5) / (schedule.epoch_count * len(batches)), elapsed_seconds / schedule.max_seconds
            )
            if progress >= 1:
                logger.info("Finished %d steps (%.1f passes)", step_count, step_count / len(batches))
                return
            yield progress, batch
            step_count += 1


def train_network(
    network: Network, batches: Sequence[Batch], schedule: Schedule, on_progress: Callable[[float], None] | None = None
) -> None:
    """Train with linear warm-up and decay. `network` and `batches` must be on the same device."""
    optimizer = create_optimizer(network, schedule)
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.p = schedule.dropout
    network.train()
    for step, (progress, batch) in enumerate(schedule_batches(batches, schedule)):
        factor = min(progress / WARMUP_FRACTION, (1 - progress) / (1 - WARMUP_FRACTION))
        for group in optimizer.param_groups:
            group["lr"] = factor * group["peak_learning_rate"]
        token_ids = batch["token_ids"]
        is_dropped = (torch.rand_like(token_ids, dtype=torch.float32) < schedule.token_dropout) & (
            token_ids > UNKNOWN_TOKEN_ID
        )
        with use_mixed_precision():
            loss = compute_loss(network, batch | {"token_ids": token_ids.masked_fill(is_dropped, UNKNOWN_TOKEN_ID)})
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if step % LOG_INTERVAL == 0:
            logger.info("Step %d: progress %.2f, loss %.3f", step, progress, loss.item())
        if on_progress:
            on_progress(progress)
    network.eval()
