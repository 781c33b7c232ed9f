"""The stages that train the shipped model. Each runs as several processes and leaves its results in files."""

import json
import logging
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch.nn import functional

from extractors.evaluation import LabelledReport, predict_reports, score_extractions
from extractors.model_files import ModelConfig, read_config
from extractors.tagger import Tagger
from extractors.training.augmentation import VariantSampler, collect_terms, sample_phrase_reports
from extractors.training.batches import Batch, build_batches, list_pieces, move_batch
from extractors.training.calibration import calibrate_model, fit_concept_logit_weights
from extractors.training.clauses import sample_clause_reports
from extractors.training.corpus import read_corpus, read_evaluation_sets
from extractors.training.distillation import compute_principal_components, fit_feature_projection, label_batch
from extractors.training.export import export_model, load_network, load_tokenizer
from extractors.training.network import EMBEDDING_SIZE, Network
from extractors.training.optimization import Schedule, get_device, train_network
from extractors.training.pretrained import SentenceEmbedder, TokenReplacer, load_pretrained_network
from extractors.training.pruning import prune_gradually
from extractors.training.refinement import refine_network
from ontology import load_ontology

TEACHER_LAYER_COUNT = 24
TEACHER_TOKEN_BUDGET = 5000
STUDENT_TOKEN_BUDGET = 14_000
SHARD_COUNT = 12
LABELLING_PROCESS_COUNT = 6
CLAUSE_COUNT = 1200
VARIANT_COUNT = 600_000
STUDENT_LABELLED_PASS_COUNT = 3
STUDENT_LAYER_COUNT = 6
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    """The command line of `python -m extractors.training`."""

    data_directory: Path
    work_directory: Path
    teacher: str
    embedder: str
    student: str
    teacher_seconds: float
    parent_seconds: float
    student_seconds: float
    data_fraction: float
    initial_model: Path | None
    refine_seconds: float
    seed: int


def load_batches(paths: Iterable[Path]) -> list[Batch]:
    return [batch for path in sorted(paths) for batch in torch.load(path, map_location=get_device())]


def save_network(network: Network, path: Path) -> None:
    torch.save((network.config, network.state_dict()), path)


def load_checkpoint(path: Path) -> Network:
    config, weights = torch.load(path, map_location=get_device(), weights_only=False)
    with get_device():
        network = Network(config)
    network.load_state_dict(weights)
    return network.eval()


class Pipeline:
    """One method for each stage; `index` numbers the stage's processes."""

    def __init__(self, options: Options) -> None:
        self.options, self.directory = options, options.work_directory
        # The vocabulary and the passage tags are fixed inputs, taken from the shipped model.
        self.tokenizer, shipped, ontology = load_tokenizer(), read_config(), load_ontology()
        self.pieces = list_pieces(self.tokenizer)
        self.config = ModelConfig(
            tuple(ontology.entity_types), shipped.passage_tags, tuple(ontology.step_concept_ids), shipped.architecture
        )

    def sample_items(self, items: list[Any]) -> list[Any]:
        return items[:: round(1 / self.options.data_fraction)]

    @cached_property
    def dev_reports(self) -> list[LabelledReport]:
        return [report for name, reports in self.evaluation_sets.items() if name.endswith(".dev") for report in reports]

    @cached_property
    def evaluation_sets(self) -> dict[str, list[LabelledReport]]:
        sets = read_evaluation_sets(self.options.data_directory)
        return {name: self.sample_items(reports) for name, reports in sets.items()}

    def prepare_batches(self, index: int) -> None:
        """Write one augmented pass over the labelled data for the teacher, and one shard of the student's texts."""
        rng, corpus = Random(index), read_corpus(self.options.data_directory)

        def write_batches(name: str, reports: list[LabelledReport], config: ModelConfig | None, budget: int) -> None:
            batches = build_batches(self.sample_items(reports), self.tokenizer, config, budget, rng)
            torch.save(batches, self.directory / f"{name}.{index}.pt")

        def sample_pass() -> list[LabelledReport]:
            augmented = sample_phrase_reports(corpus, rng) + sample_clause_reports(corpus, rng, CLAUSE_COUNT)
            return corpus.labelled + corpus.pairs + augmented

        write_batches("labelled", sample_pass(), self.config, TEACHER_TOKEN_BUDGET)
        if index < STUDENT_LABELLED_PASS_COUNT:
            write_batches("texts.labelled", sample_pass() + 2 * corpus.pairs, self.config, STUDENT_TOKEN_BUDGET)
        terms = [{"text": term} for term in sorted(collect_terms(corpus.labelled + corpus.unlabelled))]
        sampler = VariantSampler(corpus, rng)
        variants = [sampler.sample_report() for _ in range(VARIANT_COUNT // SHARD_COUNT)]
        plain_reports = (corpus.unlabelled + terms)[index::SHARD_COUNT] + variants[::2]
        write_batches("texts.plain", plain_reports, None, STUDENT_TOKEN_BUDGET)
        write_batches("texts.varied", variants[1::2], None, STUDENT_TOKEN_BUDGET)

    def train_teacher(self, index: int) -> None:
        network = load_pretrained_network(self.options.teacher, self.config, self.pieces, TEACHER_LAYER_COUNT)
        batches = load_batches(self.directory.glob("labelled.*.pt"))
        schedule = Schedule(3e-5, 4e-4, 2e-3, max_seconds=self.options.teacher_seconds, dropout=0.1, token_dropout=0.03)
        train_network(network, batches, schedule)
        self.fit_logit_weights(network)
        fit_feature_projection(network, batches)
        save_network(network, self.directory / "teacher.pt")

    def transform_shards(self, source: str, target: str, index: int, transform: Callable[[Path, Batch], Batch]) -> None:
        for path in sorted(self.directory.glob(f"{source}.*.pt"))[index::LABELLING_PROCESS_COUNT]:
            batches = [move_batch(transform(path, batch), torch.device("cpu")) for batch in load_batches([path])]
            torch.save(batches, path.with_name(path.name.replace(source, target)))

    def embed_texts(self, index: int) -> None:
        """Replace tokens in the `varied` shards, then add the embedding teacher's vector to every text."""
        replacer = TokenReplacer(self.options.teacher, self.pieces)
        embedder = SentenceEmbedder(self.options.embedder, self.pieces)

        def embed_batch(path: Path, batch: Batch) -> Batch:
            token_ids = replacer.replace_tokens(batch["token_ids"]) if "varied" in path.name else batch["token_ids"]
            return batch | {"token_ids": token_ids, "embedding": embedder.embed_tokens(token_ids)}

        self.transform_shards("texts", "embedded", index, embed_batch)

    def label_texts(self, index: int) -> None:
        teacher = load_checkpoint(self.directory / "teacher.pt")
        self.transform_shards(
            "embedded", "targets", index, lambda _, batch: label_batch(teacher, batch, self.pieces, with_features=True)
        )

    def load_student_batches(self) -> list[Batch]:
        """Load the teacher's targets, with embeddings reduced to their principal components."""
        batches = load_batches(self.directory.glob("targets.*.pt"))
        path = self.directory / "components.pt"
        if not path.exists():
            vectors = torch.cat([batch["embedding"] for batch in batches]).float()
            torch.save((vectors.mean(0), compute_principal_components(vectors, EMBEDDING_SIZE)), path)
        mean, components = torch.load(path, map_location=get_device())
        for batch in batches:
            batch["embedding"] = functional.normalize((batch["embedding"] - mean) @ components, dim=-1)
        return batches

    def train_parent(self, index: int) -> None:
        """Distil the teacher into the network that the student is pruned from."""
        network = load_pretrained_network(self.options.student, self.config, self.pieces, STUDENT_LAYER_COUNT)
        schedule = Schedule(3e-4, 1.5e-3, 3e-3, 3e-5, max_seconds=self.options.parent_seconds, token_dropout=0.01)
        train_network(network, self.load_student_batches(), schedule)
        save_network(network, self.directory / "parent.pt")

    def train_student(self, index: int) -> None:
        """Prune the parent in steps, and distil the teacher into what is left."""
        network, batches = load_checkpoint(self.directory / "parent.pt"), self.load_student_batches()
        schedule = Schedule(5e-4, 1e-3, 2e-3, 6e-5, max_seconds=self.options.student_seconds, token_dropout=0.01)
        network = prune_gradually(network, batches, schedule)
        train_network(network, batches, schedule)
        self.publish_model(network, self.directory / "student")

    def refine_model(self, index: int) -> None:
        """Prune the initial model, or the shipped one, and train it further."""
        options = self.options
        network, corpus = load_network(options.initial_model).to(get_device()), read_corpus(options.data_directory)
        network = refine_network(
            network, self.tokenizer, corpus, options.refine_seconds, self.sample_items, Random(options.seed)
        )
        self.publish_model(network, self.directory / "refined")

    def fit_logit_weights(self, network: Network) -> None:
        batches = build_batches(self.dev_reports, self.tokenizer, network.config, TEACHER_TOKEN_BUDGET, Random(0))
        fit_concept_logit_weights(network, [move_batch(batch, get_device()) for batch in batches])

    def publish_model(self, network: Network, model_directory: Path) -> None:
        """Export, calibrate and score `network`."""
        self.fit_logit_weights(network)
        export_model(network, self.tokenizer, model_directory)
        calibrate_model(model_directory, self.dev_reports)
        tagger = Tagger(model_directory)
        for name, reports in self.evaluation_sets.items():
            scores = score_extractions(reports, predict_reports(tagger, reports))
            logger.info("%s %s %s", model_directory.name, name, json.dumps(scores))


# Each stage's method and process count. All but the last, in order, train a model from the pretrained encoders.
STAGES = {
    "prepare": (Pipeline.prepare_batches, SHARD_COUNT),
    "teacher": (Pipeline.train_teacher, 1),
    "embed": (Pipeline.embed_texts, LABELLING_PROCESS_COUNT),
    "label": (Pipeline.label_texts, LABELLING_PROCESS_COUNT),
    "parent": (Pipeline.train_parent, 1),
    "student": (Pipeline.train_student, 1),
    "refine": (Pipeline.refine_model, 1),
}
DISTILLATION_STAGES = tuple(STAGES)[:-1]


def run_stage(options: Options, stage: str, index: int) -> None:
    """Run one process of `stage`."""
    logging.basicConfig(format=f"%(asctime)s {stage}.{index} %(message)s")
    logging.getLogger("extractors").setLevel(logging.INFO)
    torch.manual_seed(index)
    torch.set_num_threads(max((os.cpu_count() or 1) // STAGES[stage][1], 1))
    torch.set_flush_denormal(True)
    torch.backends.cuda.enable_cudnn_sdp(False)  # cuDNN attention compiles again for every new batch shape
    STAGES[stage][0](Pipeline(options), index)
    logger.info("Done")
