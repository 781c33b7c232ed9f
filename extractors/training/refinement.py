"""Train a model further and prune it, with itself as the teacher, at a cost that a CPU can bear."""

from collections.abc import Callable
from itertools import batched
from random import Random

import torch
from tokenizers import Tokenizer

from extractors.evaluation import LabelledReport
from extractors.model_files import ModelConfig
from extractors.tokens import hash_ngrams
from extractors.training.augmentation import VariantSampler, collect_terms, sample_phrase_reports
from extractors.training.batches import Batch, build_batches, list_pieces, move_batch
from extractors.training.clauses import sample_clause_reports
from extractors.training.corpus import NO_STEP, Corpus
from extractors.training.distillation import fit_feature_projection, label_batch
from extractors.training.network import Network
from extractors.training.optimization import (
    Schedule,
    compute_cross_entropy,
    get_device,
    schedule_batches,
    train_network,
)
from extractors.training.pruning import prune_gradually

TOKEN_BUDGET = 1500
UNLABELLED_REPORT_COUNT = 8000
VARIANT_COUNT = 12_500
TERM_COUNT = 6000
# Passes over the labelled reports for each pass over the unlabelled texts.
LABELLED_PASS_COUNT = 3
CLAUSE_COUNT = 800
NGRAM_CLAUSE_COUNT = 8000
NGRAM_BATCH_SIZE = 400
NGRAM_SCHEDULE = Schedule(0, 0, ngram_learning_rate=1e-2, epoch_count=4)

type Sampler = Callable[[list[LabelledReport]], list[LabelledReport]]


def sample_unlabelled_reports(corpus: Corpus, rng: Random) -> list[LabelledReport]:
    sampler = VariantSampler(corpus, rng)
    return [
        *rng.sample(corpus.unlabelled, UNLABELLED_REPORT_COUNT),
        *(sampler.sample_report() for _ in range(VARIANT_COUNT)),
        *({"text": term} for term in rng.sample(sorted(collect_terms(corpus.labelled)), TERM_COUNT)),
    ]


def refine_network(
    network: Network, tokenizer: Tokenizer, corpus: Corpus, seconds: float, select_reports: Sampler, rng: Random
) -> Network:
    """Return `network` pruned, and then trained for `seconds` on the reports that `select_reports` keeps."""

    def load_batches(reports: list[LabelledReport], config: ModelConfig | None) -> list[Batch]:
        batches = build_batches(select_reports(reports), tokenizer, config, TOKEN_BUDGET, rng)
        return [move_batch(batch, get_device()) for batch in batches]

    labelled = load_batches(corpus.labelled + corpus.pairs, network.config)
    unlabelled = load_batches(sample_unlabelled_reports(corpus, rng), None)
    fit_feature_projection(network.eval(), labelled)
    pieces = list_pieces(tokenizer)
    labelled, unlabelled = (
        [label_batch(network, batch, pieces, with_features=True) for batch in batches]
        for batches in (labelled, unlabelled)
    )
    recovery = Schedule(1.2e-4, 5e-4, 0, max_seconds=seconds, token_dropout=0.02)
    network = prune_gradually(network, labelled + unlabelled, recovery)

    # From here on, the teacher's hidden states would hold the network back from labels that the teacher never saw.
    for batch in labelled:
        del batch["features"]
    batches = list(unlabelled)
    for _ in range(LABELLED_PASS_COUNT):
        reports = sample_phrase_reports(corpus, rng) + sample_clause_reports(corpus, rng, CLAUSE_COUNT)
        batches += labelled + load_batches(reports, network.config)
    train_network(network, batches, Schedule(2.2e-4, 5e-4, 0, max_seconds=seconds, token_dropout=0.02))
    train_ngram_classifier(network, tokenizer, corpus, rng)
    return network


def train_ngram_classifier(network: Network, tokenizer: Tokenizer, corpus: Corpus, rng: Random) -> None:
    """Train the character n-gram classifier afresh on every labelled span and phrase; it needs no encoder pass."""
    examples = [
        (report["text"][start:end], step["concept"])
        for report in corpus.labelled + corpus.pairs + sample_clause_reports(corpus, rng, NGRAM_CLAUSE_COUNT)
        for step in report.get("steps", [])
        for start, end in step["spans"]
    ]
    for phrases in corpus.phrases.values():
        examples += [(phrase, concept) for concept in sorted(phrases.keys() - {NO_STEP}) for phrase in phrases[concept]]
    rng.shuffle(examples)
    batches = []
    for group in batched(examples, NGRAM_BATCH_SIZE, strict=False):
        encodings = tokenizer.encode_batch([text for text, _ in group], add_special_tokens=False)
        buckets, row_counts = map(torch.from_numpy, hash_ngrams(encoding.tokens for encoding in encodings))
        concepts = torch.tensor([network.config.concepts.index(concept) for _, concept in group])
        batches.append(move_batch({"buckets": buckets, "row_counts": row_counts, "concepts": concepts}, get_device()))
    head = network.step_head.requires_grad_()
    torch.nn.init.zeros_(head.ngram_embedding.weight)
    torch.nn.init.normal_(head.ngram_classifier.weight, std=0.25)
    optimizer = torch.optim.AdamW(
        [head.ngram_embedding.weight, head.ngram_classifier.weight], weight_decay=0.02, fused=True
    )
    for progress, batch in schedule_batches(batches, NGRAM_SCHEDULE):
        optimizer.param_groups[0]["lr"] = NGRAM_SCHEDULE.ngram_learning_rate * (1 - progress)
        logits = head.classify_ngrams(batch["buckets"], batch["row_counts"])
        compute_cross_entropy(logits, batch["concepts"], smoothing=0.03).backward()
        optimizer.step()
        optimizer.zero_grad()
