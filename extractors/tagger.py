"""Run the int8 ONNX model on one text at a time."""

import os
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from extractors.assertion import is_asserted
from extractors.decoding import (
    Mention,
    TokenSpan,
    calibrate_confidence,
    decode_passages,
    decode_spans,
    decode_steps,
    penalize_split_words,
)
from extractors.extraction import EMBEDDING_DTYPE, Entity, Extraction, Link, Passage, Step
from extractors.language import detect_language
from extractors.model_files import (
    ENCODER_FILE,
    STEP_HEAD_FILE,
    TOKENIZER_FILE,
    get_model_version,
    read_config,
    resolve_model_directory,
)
from extractors.tokens import Floats, Segment, hash_ngrams, split_segments, split_windows
from ontology.errors import SafetyKgError

__all__ = ["MAX_TEXT_LENGTH", "Tagger", "get_model_version"]

MAX_TEXT_LENGTH = 1_000_000
# The step head is quadratic in its spans, so it relates at most this many in one call.
MAX_RELATED_SPAN_COUNT = 96
# Only Japanese reports have passage labels to learn from.
PASSAGE_LANGUAGE = "ja"


class EncoderOutput(NamedTuple):
    """The encoder's outputs, one row for each token."""

    hidden: Floats
    tags: Floats
    passages: Floats
    embedding: Floats


def create_session(path: Path) -> Any:
    """Load an ONNX file to run on the calling thread."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # The export has already chosen the operators.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Input lengths vary, so a cached memory plan is seldom reused.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def normalize_vector(vector: Floats) -> Floats:
    return vector / np.sqrt(np.square(vector).sum())


class Tagger:
    """Extracts entities, steps, links, passages and an embedding. One instance may serve many threads."""

    def __init__(self, model_directory: Path | None = None) -> None:
        directory = resolve_model_directory(model_directory)
        self._config = read_config(directory)
        # The caller's threads are the parallelism; the tokenizer would otherwise start a pool of its own.
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        try:
            self._tokenizer = Tokenizer.from_file(str(directory / TOKENIZER_FILE))
            self._encoder = create_session(directory / ENCODER_FILE)
            self._step_head = create_session(directory / STEP_HEAD_FILE)
        except Exception as error:  # both libraries raise direct subclasses of Exception
            raise SafetyKgError(f"Cannot load the model in {directory}: {error}. Reinstall or retrain it.") from error

    def embed(self, text: str) -> Floats:
        """Return the float32 unit vector that `extract` stores for `text`."""
        vectors = [self._encode_segment(segment).embedding.sum(0) for segment in self._split_text(text)]
        return normalize_vector(np.sum(vectors, 0))

    def extract(self, text: str) -> Extraction:
        """Read `text` to its end, in time and memory linear in its length."""
        segments = self._split_text(text)
        language = detect_language(text)
        step_channel = len(self._config.entity_types)
        entities: list[Entity] = []
        steps: list[Step] = []
        links: list[Link] = []
        passages: list[Passage] = []
        vectors = []
        for segment in segments:
            output = self._encode_segment(segment)
            vectors.append(output.embedding.sum(0))
            penalize_split_words(output.tags, segment.find_word_continuations())
            spans = decode_spans(output.tags)
            entities += self._build_entities(segment, [span for span in spans if span.channel != step_channel])
            step_spans = [span for span in spans if span.channel == step_channel]
            for related_spans in batched(step_spans, MAX_RELATED_SPAN_COUNT, strict=False):
                new_steps, new_links = self._build_steps(segment, output.hidden, related_spans)
                links += self._calibrate_links(new_links, len(steps))
                steps += new_steps
            if language == PASSAGE_LANGUAGE:
                passages += self._build_passages(segment, output.passages)
        embedding = normalize_vector(np.sum(vectors, 0)).astype(EMBEDDING_DTYPE).tobytes()
        return Extraction(language, tuple(entities), tuple(steps), tuple(links), tuple(passages), embedding)

    def _split_text(self, text: str) -> list[Segment]:
        if len(text) > MAX_TEXT_LENGTH:
            raise SafetyKgError(f"The text has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}. Split it.")
        return list(split_segments(text, self._tokenizer))

    def _encode_segment(self, segment: Segment) -> EncoderOutput:
        outputs = []
        for inputs, rows in split_windows(len(segment.token_ids)):
            token_ids = np.concatenate([segment.token_ids[:1], segment.token_ids[inputs]])
            outputs.append(
                [array[rows] for array in self._encoder.run(EncoderOutput._fields, {"token_ids": token_ids})]
            )
        return EncoderOutput(*(outputs[0] if len(outputs) == 1 else map(np.concatenate, zip(*outputs, strict=True))))

    def _build_entities(self, segment: Segment, spans: Sequence[TokenSpan]) -> list[Entity]:
        calibration = self._config.calibration
        entities = [
            Entity(*segment.get_span(first, last), self._config.entity_types[channel], confidence)
            for channel, first, last, probability in spans
            if (confidence := calibrate_confidence(calibration.entity_coefficients, probability))
            >= calibration.entity_threshold
        ]
        return sorted(entities, key=lambda entity: (entity.start, entity.end))

    def _build_passages(self, segment: Segment, probabilities: Floats) -> list[Passage]:
        return [
            Passage(*segment.get_span(first, last), self._config.passage_tags[channel], round(probability, 3))
            for channel, first, last, probability in decode_passages(probabilities)
        ]

    def _build_steps(
        self, segment: Segment, hidden: Floats, spans: Sequence[TokenSpan]
    ) -> tuple[list[Step], list[Link]]:
        calibration = self._config.calibration
        buckets, row_counts = hash_ngrams(segment.pieces[span.first : span.last + 1] for span in spans)
        inputs = {
            "hidden": hidden,
            "spans": np.array([(span.first, span.last) for span in spans], np.int64),
            "ngram_buckets": buckets,
            "ngram_row_counts": row_counts,
        }
        concepts, pairs = self._step_head.run(("concepts", "pairs"), inputs)
        concept_indexes, probabilities = concepts.argmax(-1).tolist(), concepts.max(-1).tolist()
        mentions = [
            Mention(
                row, self._config.concepts[concept_indexes[row]], segment.get_span(span.first, span.last), confidence
            )
            for row, span in enumerate(spans)
            if (confidence := calibrate_confidence(calibration.step_coefficients, probabilities[row], span.probability))
            >= calibration.step_threshold
        ]
        mentions = [mention for mention in mentions if is_asserted(segment.text, mention.span, mention.concept)]
        return decode_steps(mentions, pairs)

    def _calibrate_links(self, links: Sequence[Link], step_offset: int) -> list[Link]:
        calibration = self._config.calibration
        return [
            Link(step_offset + link.cause, step_offset + link.effect, confidence)
            for link in links
            if (confidence := calibrate_confidence(calibration.link_coefficients, link.confidence))
            >= calibration.link_threshold
        ]
