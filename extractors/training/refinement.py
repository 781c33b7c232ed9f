"""Continue training a model on the labelled data, without teachers, at a cost that one CPU core can bear."""

from itertools import batched
from random import Random

import numpy as np
import torch
from tokenizers import Tokenizer

from extractors.tagger import Tagger
from extractors.tokens import hash_ngrams
from extractors.training.augmentation import sample_labelled_reports
from extractors.training.batches import Batch, build_batches, decode_tokens, list_pieces, move_batch
from extractors.training.clauses import sample_clause_reports
from extractors.training.corpus import Corpus
from extractors.training.network import Network
from extractors.training.optimization import Schedule, compute_cross_entropy, get_device, schedule_batches

TOKEN_BUDGET = 900
# The initial model has already learned the reports that have entity labels, so most of them are left out.
REPLAY_RATE = 0.3
EMBEDDING_BATCH_INTERVAL = 4
CLAUSE_COUNT = 3500
NGRAM_CLAUSE_COUNT = 8000
NGRAM_BATCH_SIZE = 400
NGRAM_SCHEDULE = Schedule(0, 0, table_learning_rate=1e-2, epoch_count=4)


def build_refinement_batches(
    network: Network, tokenizer: Tokenizer, initial_tagger: Tagger, corpus: Corpus, rng: Random
) -> list[Batch]:
    """Return one pass; some batches have `initial_tagger`'s embeddings as targets, which keeps them from drifting."""
    reports = sample_labelled_reports(corpus, rng)
    reports = [
        report for report in reports if "entities" not in report or rng.random() < REPLAY_RATE
    ] + 2 * corpus.pairs
    reports += sample_clause_reports(corpus, rng, CLAUSE_COUNT)
    batches = build_batches(reports, tokenizer, network.config, TOKEN_BUDGET, rng)
    pieces = list_pieces(tokenizer)
    for batch in batches[::EMBEDDING_BATCH_INTERVAL]:
        vectors = [initial_tagger.embed(text) for text in decode_tokens(batch["token_ids"], pieces)]
        batch["embedding"] = torch.from_numpy(np.stack(vectors))
    return [move_batch(batch, get_device()) for batch in batches]


def train_ngram_classifier(network: Network, tokenizer: Tokenizer, corpus: Corpus, rng: Random) -> None:
    """Train the character n-gram classifier afresh on every labelled span and phrase; it needs no encoder pass."""
    examples = [
        (report["text"][start:end], step["concept"])
        for report in corpus.labelled + corpus.pairs + sample_clause_reports(corpus, rng, NGRAM_CLAUSE_COUNT)
        for step in report.get("steps", [])
        for start, end in step["spans"]
    ]
    for phrases in corpus.phrases.values():
        examples += [(phrase, concept) for concept, options in phrases.items() for phrase in options]
    rng.shuffle(examples)
    batches = []
    for group in batched(examples, NGRAM_BATCH_SIZE, strict=False):
        encodings = tokenizer.encode_batch([text for text, _ in group], add_special_tokens=False)
        buckets, row_counts = map(torch.from_numpy, hash_ngrams(encoding.tokens for encoding in encodings))
        concepts = torch.tensor([network.config.concepts.index(concept) for _, concept in group])
        batches.append(move_batch({"buckets": buckets, "row_counts": row_counts, "concepts": concepts}, get_device()))
    head = network.step_head
    torch.nn.init.zeros_(head.ngram_embedding.weight)
    torch.nn.init.normal_(head.ngram_classifier.weight, std=0.25)
    optimizer = torch.optim.AdamW(
        [head.ngram_embedding.weight, head.ngram_classifier.weight], weight_decay=0.02, fused=True
    )
    for progress, batch in schedule_batches(batches, NGRAM_SCHEDULE):
        optimizer.param_groups[0]["lr"] = NGRAM_SCHEDULE.table_learning_rate * (1 - progress)
        logits = head.classify_ngrams(batch["buckets"], batch["row_counts"])
        compute_cross_entropy(logits, batch["concepts"], smoothing=0.03).backward()
        optimizer.step()
        optimizer.zero_grad()
