"""Use pretrained XLM-R-vocabulary models: as initial weights, to vary texts, and to embed them."""

from typing import Any

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer

from extractors.model_files import Architecture, ModelConfig
from extractors.tokens import MAX_WINDOW_LENGTH, WORD_START
from extractors.training.batches import decode_tokens
from extractors.training.network import Network
from extractors.training.optimization import get_device, use_mixed_precision

LAYER_MODULES = {
    "attention_output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "feed_forward_input": "intermediate.dense",
    "feed_forward_output": "output.dense",
    "feed_forward_norm": "output.LayerNorm",
}
MAX_EMBEDDED_LENGTH = 384
REPLACEMENT_RATE = 0.18
REPLACEMENT_CANDIDATE_COUNT = 30
REPLACEMENT_TEMPERATURE = 1.5


def map_token_ids(tokenizer: Any, pieces: NDArray[np.object_]) -> Tensor:
    """Return the id of each of `pieces` in the pretrained `tokenizer`."""
    vocabulary = tokenizer.get_vocab()
    return torch.tensor([vocabulary[piece] for piece in pieces])


def load_pretrained_network(name: str, config: ModelConfig, pieces: NDArray[np.object_], layer_count: int) -> Network:
    """Return a network whose encoder is at most the first `layer_count` layers of the model `name`."""
    model = AutoModel.from_pretrained(name, add_pooling_layer=False)
    source, options = model.state_dict(), model.config
    architecture = Architecture(
        len(pieces),
        options.hidden_size,
        min(layer_count, options.num_hidden_layers),
        options.num_attention_heads,
        options.hidden_size // options.num_attention_heads,
        options.intermediate_size,
    )
    token_ids = map_token_ids(AutoTokenizer.from_pretrained(name), pieces)
    # RoBERTa has two unused rows before its first position.
    positions = source["embeddings.position_embeddings.weight"][-MAX_WINDOW_LENGTH:]
    weights = {
        "token_embedding.weight": source["embeddings.word_embeddings.weight"][token_ids],
        "position_embedding.weight": positions + source["embeddings.token_type_embeddings.weight"][0],
    }
    for kind in ("weight", "bias"):
        weights[f"input_norm.{kind}"] = source[f"embeddings.LayerNorm.{kind}"]
        for index in range(architecture.layer_count):
            prefix = f"encoder.layer.{index}"
            projections = [source[f"{prefix}.attention.self.{part}.{kind}"] for part in ("query", "key", "value")]
            weights[f"layers.{index}.attention_input.{kind}"] = torch.cat(projections)
            weights |= {
                f"layers.{index}.{new}.{kind}": source[f"{prefix}.{old}.{kind}"] for new, old in LAYER_MODULES.items()
            }
    with get_device():
        network = Network(msgspec.structs.replace(config, architecture=architecture))
    network.encoder.load_state_dict(weights)
    return network


class TokenReplacer:
    """Replaces some tokens by a masked language model's guesses, so that students see more of the vocabulary."""

    def __init__(self, name: str, pieces: NDArray[np.object_]) -> None:
        tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForMaskedLM.from_pretrained(name).to(get_device()).eval()
        self.mask_token_id = tokenizer.mask_token_id
        self.source_ids = map_token_ids(tokenizer, pieces).to(get_device())
        self.is_word = torch.tensor([piece.lstrip(WORD_START).isalpha() for piece in pieces], device=get_device())

    @torch.no_grad()
    def replace_tokens(self, token_ids: Tensor) -> Tensor:
        if token_ids.shape[1] > MAX_WINDOW_LENGTH:
            return token_ids
        is_masked = self.is_word[token_ids] & (torch.rand_like(token_ids, dtype=torch.float32) < REPLACEMENT_RATE)
        inputs = self.source_ids[token_ids].masked_fill(is_masked, self.mask_token_id)
        with use_mixed_precision():
            hidden = self.model.base_model(inputs, attention_mask=inputs != self.model.config.pad_token_id)[0]
            logits = self.model.lm_head(hidden[is_masked])[:, self.source_ids].float()
        scores, candidates = logits.masked_fill(~self.is_word, -torch.inf).topk(REPLACEMENT_CANDIDATE_COUNT)
        choices = torch.multinomial((scores / REPLACEMENT_TEMPERATURE).softmax(-1), 1)
        return token_ids.masked_scatter(is_masked, candidates.gather(1, choices))


class SentenceEmbedder:
    """The embedding teacher. It tokenises for itself, since it knows Chinese and Japanese by word."""

    def __init__(self, name: str, pieces: NDArray[np.object_]) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModel.from_pretrained(name, add_pooling_layer=False).to(get_device()).eval()
        self.pieces = pieces

    @torch.no_grad()
    def embed_tokens(self, token_ids: Tensor) -> Tensor:
        texts = decode_tokens(token_ids, self.pieces)
        inputs = self.tokenizer(texts, padding=True, truncation=True, max_length=MAX_EMBEDDED_LENGTH)
        ids, mask = (torch.tensor(inputs[name], device=get_device()) for name in ("input_ids", "attention_mask"))
        with use_mixed_precision():
            hidden = self.model(ids, attention_mask=mask).last_hidden_state
        return functional.normalize((hidden.float() * mask[..., None]).sum(1), dim=-1).half()
