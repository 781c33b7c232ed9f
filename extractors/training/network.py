"""The tagger's network: one encoder pass gives tags, passages and an embedding, and a second stage relates steps."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from extractors.decoding import RELATION_COUNT, TAG_COUNT
from extractors.model_files import Architecture, ModelConfig
from extractors.tokens import MAX_WINDOW_LENGTH, NGRAM_BUCKET_COUNT, PAD_TOKEN_ID, split_windows

BIGRAM_BUCKET_COUNT = 65_521
BIGRAM_MULTIPLIER = 40_507
BIGRAM_SIZE = 32
NGRAM_SIZE = 32
EMBEDDING_SIZE = 256
NEIGHBOUR_SIZE = 96
FEATURE_SIZE = 96
SPAN_SIZE = 256
SPAN_HEAD_COUNT = 4
PAIR_SIZE = 128
MAX_SPAN_DISTANCE = 12
LAYER_NORM_EPSILON = 1e-5


class TokenOutput(NamedTuple):
    """Hidden states, tag logits and passage logits of each token, and a unit vector for each text."""

    hidden: Tensor
    tags: Tensor
    passages: Tensor
    embedding: Tensor


class TransformerLayer(nn.Module):
    """Self-attention and a feed-forward block; `is_prenorm` normalises their inputs, not their sums as BERT does."""

    def __init__(self, size: int, head_count: int, head_size: int, feed_forward_size: int, is_prenorm: bool) -> None:
        super().__init__()
        self.head_count, self.is_prenorm = head_count, is_prenorm
        self.attention_input = nn.Linear(size, 3 * head_count * head_size)
        self.attention_output = nn.Linear(head_count * head_size, size)
        self.attention_norm = nn.LayerNorm(size, LAYER_NORM_EPSILON)
        self.feed_forward_input = nn.Linear(size, feed_forward_size)
        self.feed_forward_output = nn.Linear(feed_forward_size, size)
        self.feed_forward_norm = nn.LayerNorm(size, LAYER_NORM_EPSILON)
        self.dropout = nn.Dropout(0.0)

    def apply_attention(self, hidden: Tensor, mask: Tensor) -> Tensor:
        query, key, value = self.attention_input(hidden).unflatten(-1, (3, self.head_count, -1)).permute(2, 0, 3, 1, 4)
        context = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
        return self.dropout(self.attention_output(context.transpose(1, 2).flatten(2)))  # type: ignore[no-any-return]

    def apply_feed_forward(self, hidden: Tensor) -> Tensor:
        activations = functional.gelu(self.feed_forward_input(hidden))
        return self.dropout(self.feed_forward_output(activations))  # type: ignore[no-any-return]

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        if self.is_prenorm:
            hidden = hidden + self.apply_attention(self.attention_norm(hidden), mask)
            return hidden + self.apply_feed_forward(self.feed_forward_norm(hidden))
        hidden = self.attention_norm(hidden + self.apply_attention(hidden, mask))
        return self.feed_forward_norm(hidden + self.apply_feed_forward(hidden))  # type: ignore[no-any-return]


class Encoder(nn.Module):
    """A BERT encoder that reads long inputs in overlapping windows."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        size = architecture.hidden_size
        self.token_embedding = nn.Embedding(architecture.vocabulary_size, size)
        self.position_embedding = nn.Embedding(MAX_WINDOW_LENGTH, size)
        self.input_norm = nn.LayerNorm(size, LAYER_NORM_EPSILON)
        self.layers = nn.ModuleList(
            TransformerLayer(
                size, architecture.head_count, architecture.head_size, architecture.feed_forward_size, False
            )
            for _ in range(architecture.layer_count)
        )

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        outputs = []
        for tokens, rows in split_windows(inputs.shape[1]):
            hidden, window_mask = (torch.cat([tensor[:, :1], tensor[:, tokens]], 1) for tensor in (inputs, mask))
            hidden = self.input_norm(hidden + self.position_embedding.weight[: hidden.shape[1]])
            for layer in self.layers:
                hidden = layer(hidden, window_mask)
            outputs.append(hidden[:, rows])
        return torch.cat(outputs, 1)


class StepHead(nn.Module):
    """Concept logits for each span, and CAUSES, PRECEDES and SAME_STEP logits for each ordered pair of spans."""

    def __init__(self, hidden_size: int, concept_count: int) -> None:
        super().__init__()
        self.span_projection = nn.Linear(3 * hidden_size, SPAN_SIZE)
        self.span_context = TransformerLayer(
            SPAN_SIZE, SPAN_HEAD_COUNT, SPAN_SIZE // SPAN_HEAD_COUNT, 2 * SPAN_SIZE, True
        )
        self.concept_classifier = nn.Linear(SPAN_SIZE, concept_count)
        self.ngram_embedding = nn.EmbeddingBag(NGRAM_BUCKET_COUNT, NGRAM_SIZE, mode="sum")
        nn.init.zeros_(self.ngram_embedding.weight)
        self.ngram_classifier = nn.Linear(NGRAM_SIZE, concept_count, bias=False)
        self.source_projection = nn.Linear(SPAN_SIZE, 2 * PAIR_SIZE)
        self.target_projection = nn.Linear(SPAN_SIZE, 2 * PAIR_SIZE)
        self.distance_embedding = nn.Embedding(2 * MAX_SPAN_DISTANCE + 1, PAIR_SIZE)
        self.pair_projection = nn.Linear(PAIR_SIZE, PAIR_SIZE)
        self.pair_classifier = nn.Linear(PAIR_SIZE, RELATION_COUNT)

    def classify_ngrams(self, buckets: Tensor, row_counts: Tensor) -> Tensor:
        """Return concept logits from character n-grams alone, for the output of `hash_ngrams`."""
        sizes = row_counts.flatten() * buckets.shape[1]
        sums = self.ngram_embedding(buckets.flatten(), sizes.cumsum(0) - sizes).unflatten(0, row_counts.shape)
        return self.ngram_classifier(sums * row_counts.clamp(min=1).rsqrt()[..., None])  # type: ignore[no-any-return]

    def forward(self, hidden: Tensor, spans: Tensor) -> tuple[Tensor, Tensor]:
        """`spans` holds inclusive token ranges in text order; (0, 0) is padding."""
        positions = torch.arange(hidden.shape[1], device=hidden.device)
        first, last = spans[..., :1], spans[..., 1:]
        pooling = [
            ((positions >= first) & (positions <= last)) / (last - first + 1),
            positions == first,
            positions == last,
        ]
        features = torch.cat([weights.to(hidden.dtype) @ hidden for weights in pooling], -1)
        indexes = torch.arange(spans.shape[1], device=hidden.device)
        features = self.span_context(
            functional.gelu(self.span_projection(features)), (spans[..., 1] > 0) | (indexes == 0)
        )
        source_term, source_factor = self.source_projection(features)[:, :, None].chunk(2, -1)
        target_term, target_factor = self.target_projection(features)[:, None].chunk(2, -1)
        distances = (indexes - indexes[:, None]).clamp(-MAX_SPAN_DISTANCE, MAX_SPAN_DISTANCE) + MAX_SPAN_DISTANCE
        pairs = source_term + target_term + source_factor * target_factor + self.distance_embedding(distances)
        pairs = functional.gelu(self.pair_projection(functional.gelu(pairs)))
        return self.concept_classifier(features), self.pair_classifier(pairs)


class Network(nn.Module):
    """The encoder and its heads. The last tag channel marks steps; the others mark one entity type each."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        size = config.architecture.hidden_size
        self.config = config
        self.encoder = Encoder(config.architecture)
        # Chinese and Japanese are tokenised by character; hashed bigrams stand in for their words.
        self.bigram_embedding = nn.Embedding(BIGRAM_BUCKET_COUNT, BIGRAM_SIZE)
        nn.init.zeros_(self.bigram_embedding.weight)
        self.bigram_projection = nn.Linear(BIGRAM_SIZE, size, bias=False)
        self.neighbour_input = nn.Linear(size, NEIGHBOUR_SIZE)
        self.neighbour_projection = nn.Linear(3 * NEIGHBOUR_SIZE, size)
        self.dropout = nn.Dropout(0.0)
        self.tag_classifier = nn.Linear(size, (len(config.entity_types) + 1) * TAG_COUNT)
        self.passage_classifier = nn.Linear(size, len(config.passage_tags) + 1)
        self.embedding_projection = nn.Linear(size, EMBEDDING_SIZE)
        self.step_head = StepHead(size, len(config.concepts))
        # For distillation only, and not exported: the space in which a student's hidden states match its teacher's.
        self.feature_projection = nn.Linear(size, FEATURE_SIZE)

    def embed_tokens(self, token_ids: Tensor) -> Tensor:
        buckets = (functional.pad(token_ids[:, :-1], (1, 0)) * BIGRAM_MULTIPLIER + token_ids) % BIGRAM_BUCKET_COUNT
        keep_mask = functional.dropout(torch.ones_like(buckets, dtype=torch.float32), 0.3, self.training)
        bigrams = self.bigram_projection(self.bigram_embedding(buckets) * keep_mask[..., None])
        return self.encoder.token_embedding(token_ids) + bigrams  # type: ignore[no-any-return]

    def forward(self, token_ids: Tensor) -> TokenOutput:
        mask = token_ids != PAD_TOKEN_ID
        encoded = self.encoder(self.embed_tokens(token_ids), mask) * mask[..., None]
        padded = functional.pad(self.neighbour_input(encoded) * mask[..., None], (0, 0, 1, 1))
        neighbours = torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], -1)
        hidden = self.dropout(encoded + functional.gelu(self.neighbour_projection(neighbours)))
        embedding = self.embedding_projection(encoded.sum(1) / mask.sum(1, keepdim=True))
        return TokenOutput(
            hidden,
            self.tag_classifier(hidden).unflatten(-1, (-1, TAG_COUNT)),
            self.passage_classifier(hidden),
            functional.normalize(embedding.float(), dim=-1),
        )
