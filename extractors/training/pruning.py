"""Remove the attention heads and feed-forward units that a network needs least."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace
from torch import Tensor

from extractors.training.batches import Batch, sample_batches
from extractors.training.network import Network
from extractors.training.optimization import Schedule, compute_loss, train_network, use_mixed_precision

# The attention head count and the feed-forward size after each pruning. The last is the shipped model's.
PRUNING_PLAN = ((8, 1024), (6, 704), (5, 544), (4, 448))
RECOVERY_FRACTION = 0.06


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


def prune_network(network: Network, head_count: int, feed_forward_size: int, batches: Sequence[Batch]) -> Network:
    """Keep, in each layer, the attention heads and feed-forward units that matter most on `batches`."""
    importance, weights = measure_importance(network, batches), network.state_dict()
    architecture = replace(network.config.architecture, head_count=head_count, feed_forward_size=feed_forward_size)
    for index in range(architecture.layer_count):
        prefix = f"encoder.layers.{index}."
        layer = network.encoder.layers[index].state_dict()
        head_scores = importance[f"{prefix}attention_output.weight"].view(-1, architecture.head_size).sum(1)
        heads = head_scores.topk(head_count).indices
        units = importance[f"{prefix}feed_forward_output.weight"].topk(feed_forward_size).indices
        for kind in ("weight", "bias"):
            by_head = layer[f"attention_input.{kind}"].unflatten(0, (3, -1, architecture.head_size))
            layer[f"attention_input.{kind}"] = by_head[:, heads].flatten(0, 2)
            layer[f"feed_forward_input.{kind}"] = layer[f"feed_forward_input.{kind}"][units]
        by_head = layer["attention_output.weight"].unflatten(1, (-1, architecture.head_size))
        layer["attention_output.weight"] = by_head[:, heads].flatten(1)
        layer["feed_forward_output.weight"] = layer["feed_forward_output.weight"][:, units]
        weights |= {prefix + name: tensor for name, tensor in layer.items()}
    pruned = Network(replace(network.config, architecture=architecture))
    pruned.load_state_dict(weights)
    return pruned.to(batches[0]["token_ids"].device)


def prune_gradually(network: Network, batches: Sequence[Batch], schedule: Schedule) -> Network:
    """Follow PRUNING_PLAN, and between prunings train for RECOVERY_FRACTION of the time of `schedule`."""
    recovery = dataclasses.replace(schedule, max_seconds=RECOVERY_FRACTION * schedule.max_seconds)
    shapes = [shape for shape in PRUNING_PLAN if shape[0] < network.config.architecture.head_count]
    for index, shape in enumerate(shapes):
        if index:
            train_network(network, batches, dataclasses.replace(recovery, seed=index))
        network = prune_network(network, *shape, sample_batches(batches))
    return network
