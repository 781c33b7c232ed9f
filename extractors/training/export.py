"""Convert between a Network and a model directory."""

from pathlib import Path

import numpy as np
from onnx import TensorProto
from tokenizers import Tokenizer

from extractors.decoding import TAG_COUNT
from extractors.model_files import (
    ENCODER_FILE,
    STEP_HEAD_FILE,
    TOKENIZER_FILE,
    read_config,
    resolve_model_directory,
    write_config,
)
from extractors.tagger import EncoderOutput
from extractors.training.network import (
    BIGRAM_BUCKET_COUNT,
    BIGRAM_MULTIPLIER,
    MAX_SPAN_DISTANCE,
    PAIR_SIZE,
    SPAN_HEAD_COUNT,
    Network,
)
from extractors.training.onnx_graph import GraphBuilder, dequantize_weights
from ontology.errors import SafetyKgError

END = 2**62


def write_encoder(network: Network, path: Path) -> None:
    """Write `Network.forward` for one window without padding; the embedding is left unpooled."""
    graph, architecture = GraphBuilder(network.state_dict()), network.config.architecture
    add_node, add_integers = graph.add_node, graph.add_integers
    previous_ids = add_node("Pad", graph.add_slice("token_ids", 0, -1, 0), add_integers([1, 0]))
    hashes = add_node("Add", add_node("Mul", previous_ids, add_integers(BIGRAM_MULTIPLIER)), "token_ids")
    bigrams = graph.add_lookup("bigram_embedding", add_node("Mod", hashes, add_integers(BIGRAM_BUCKET_COUNT)))
    tokens = graph.add_lookup("encoder.token_embedding", "token_ids")
    tokens = add_node("Add", tokens, graph.add_linear("bigram_projection", bigrams))
    positions = graph.add_lookup("encoder.position_embedding", graph.add_row_indexes("token_ids"))
    hidden = graph.add_norm("encoder.input_norm", graph.add_unsqueeze(tokens, 0), graph.add_unsqueeze(positions, 0))
    for layer in (f"encoder.layers.{index}" for index in range(architecture.layer_count)):
        hidden = graph.add_norm(
            f"{layer}.attention_norm", graph.add_attention(layer, hidden, architecture.head_count), hidden
        )
        hidden = graph.add_norm(f"{layer}.feed_forward_norm", graph.add_feed_forward(layer, hidden), hidden)
    encoded = graph.add_squeeze(hidden)
    reduced = graph.add_linear("neighbour_input", encoded)
    padded = add_node("Pad", reduced, add_integers([1, 0, 1, 0]))
    neighbours = add_node(
        "Concat", graph.add_slice(padded, 0, -2, 0), reduced, graph.add_slice(padded, 2, END, 0), axis=1
    )
    hidden = add_node("Add", encoded, graph.add_gelu_linear("neighbour_projection", neighbours), output="hidden")
    tags = add_node("Reshape", graph.add_linear("tag_classifier", hidden), add_integers([0, -1, TAG_COUNT]))
    add_node("LogSoftmax", tags, output="tags")
    add_node("Softmax", graph.add_linear("passage_classifier", hidden), output="passages")
    graph.add_linear("embedding_projection", encoded, output="embedding")
    graph.write_model(path, {"token_ids": TensorProto.INT64}, EncoderOutput._fields)


def add_range_sums(graph: GraphBuilder, rows: str, starts: str, ends: str) -> str:
    """Sum `rows` over each half-open range; `starts` and `ends` are columns."""
    indexes = graph.add_row_indexes(rows)
    mask = graph.add_node(
        "And", graph.add_node("GreaterOrEqual", indexes, starts), graph.add_node("Less", indexes, ends)
    )
    return graph.add_node("MatMul", graph.add_float_cast(mask), rows)


def add_span_features(graph: GraphBuilder) -> str:
    add_node, add_integers = graph.add_node, graph.add_integers
    starts, ends = (
        graph.add_slice("spans", 0, 1, 1),
        add_node("Add", graph.add_slice("spans", 1, 2, 1), add_integers(1)),
    )
    means = add_node(
        "Div", add_range_sums(graph, "hidden", starts, ends), graph.add_float_cast(add_node("Sub", ends, starts))
    )
    edges = add_node("Flatten", add_node("Gather", "hidden", "spans"))
    features = graph.add_unsqueeze(
        graph.add_gelu_linear("span_projection", add_node("Concat", means, edges, axis=1)), 0
    )
    normalized = graph.add_norm("span_context.attention_norm", features)
    features = add_node("Add", features, graph.add_attention("span_context", normalized, SPAN_HEAD_COUNT))
    normalized = graph.add_norm("span_context.feed_forward_norm", features)
    return graph.add_squeeze(add_node("Add", features, graph.add_feed_forward("span_context", normalized)))


def add_ngram_logits(graph: GraphBuilder) -> str:
    add_node, add_integers = graph.add_node, graph.add_integers
    rows = add_node("ReduceSum", graph.add_lookup("ngram_embedding", "ngram_buckets"), add_integers([1]), keepdims=0)
    row_counts = graph.add_unsqueeze("ngram_row_counts", 1)
    ends = add_node("CumSum", row_counts, add_integers(0))
    sums = add_range_sums(graph, rows, add_node("Sub", ends, row_counts), ends)
    return graph.add_linear(
        "ngram_classifier", add_node("Div", sums, add_node("Sqrt", graph.add_float_cast(row_counts)))
    )


def add_pair_logits(graph: GraphBuilder, features: str) -> str:
    add_node, add_integers = graph.add_node, graph.add_integers
    source = graph.add_unsqueeze(graph.add_linear("source_projection", features), 1)
    target = graph.add_unsqueeze(graph.add_linear("target_projection", features), 0)
    terms = add_node("Add", *(graph.add_slice(tensor, 0, PAIR_SIZE, 2) for tensor in (source, target)))
    products = add_node("Mul", *(graph.add_slice(tensor, PAIR_SIZE, END, 2) for tensor in (source, target)))
    indexes = graph.add_row_indexes("spans")
    distances = add_node(
        "Add", add_node("Sub", indexes, graph.add_unsqueeze(indexes, 1)), add_integers(MAX_SPAN_DISTANCE)
    )
    distances = add_node("Clip", distances, add_integers(0), add_integers(2 * MAX_SPAN_DISTANCE))
    pairs = add_node("Add", add_node("Add", terms, products), graph.add_lookup("distance_embedding", distances))
    return graph.add_linear("pair_classifier", graph.add_gelu_linear("pair_projection", add_node("Gelu", pairs)))


def write_step_head(network: Network, path: Path) -> None:
    """Write `StepHead` for one text; the concept logits are a weighted sum of the network's and the n-grams'."""
    graph = GraphBuilder(network.step_head.state_dict())
    features = add_span_features(graph)
    logits = graph.add_linear("concept_classifier", features), add_ngram_logits(graph)
    terms = [
        graph.add_node("Mul", name, graph.add_initializer(f"{name}.factor", np.array(weight, np.float32)))
        for name, weight in zip(logits, network.config.concept_logit_weights, strict=True)
    ]
    graph.add_node("Softmax", graph.add_node("Add", *terms), output="concepts")
    graph.add_node("Sigmoid", add_pair_logits(graph, features), output="pairs")
    integer_inputs = dict.fromkeys(("spans", "ngram_buckets", "ngram_row_counts"), TensorProto.INT64)
    graph.write_model(path, {"hidden": TensorProto.FLOAT, **integer_inputs}, ("concepts", "pairs"))


def export_model(network: Network, tokenizer: Tokenizer, output_directory: Path) -> None:
    """Write a directory that `Tagger` loads."""
    output_directory.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(output_directory / TOKENIZER_FILE), pretty=False)
    write_encoder(network, output_directory / ENCODER_FILE)
    write_step_head(network, output_directory / STEP_HEAD_FILE)
    write_config(network.config, output_directory)


def load_tokenizer(model_directory: Path | None = None) -> Tokenizer:
    return Tokenizer.from_file(str(resolve_model_directory(model_directory) / TOKENIZER_FILE))


def load_network(model_directory: Path | None = None) -> Network:
    """Dequantise the weights in `model_directory`, or the shipped ones, into a trainable network."""
    directory = resolve_model_directory(model_directory)
    network = Network(read_config(directory))
    weights = network.feature_projection.state_dict(prefix="feature_projection.")
    weights |= dequantize_weights(directory / ENCODER_FILE)
    weights |= {f"step_head.{name}": tensor for name, tensor in dequantize_weights(directory / STEP_HEAD_FILE).items()}
    if missing_names := network.state_dict().keys() - weights.keys():
        raise SafetyKgError(f"The model in {directory} has no {min(missing_names)}. Give a model of this release.")
    network.load_state_dict({name: weights[name] for name in network.state_dict()})
    return network
