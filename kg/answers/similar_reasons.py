"""Why a hit matches a query."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from kg.answers.similar_profile import Profile
from kg.answers.similar_rows import Reason, ReasonKind, StepQuote
from kg.snapshot import quote_span
from kg.store import Document
from ontology import Ontology
from queries.counts import Evidence
from queries.keys import is_member, sort_distinct
from queries.similarity_features import (
    Integers,
    describe_words,
    hash_step,
    hash_wording,
    list_lineage,
)
from queries.similarity_index import SimilarityIndex
from queries.words import join_words

MAX_SHARED_WORD_COUNT = 6
MAX_SHARED_PHRASE_LENGTH = 12
_SENTENCE = re.compile(r"\w(?:[^.!?。！？\n]|\.(?=\d)){0,200}\w{0,20}")


def find_shared_concepts(query: Profile, hit: Profile) -> dict[ReasonKind, list[str]]:
    """Two different things share their nearest common ancestor: chlorine and ammonia share `toxic_gas`."""
    shared_things = (
        next((name for name in list_lineage(query.ontology, thing) if name in hit.thing_lineages), None)
        for thing in query.things
    )
    return {
        "step": [concept_id for concept_id in query.steps if concept_id in hit.steps],
        "thing": list(dict.fromkeys(filter(None, shared_things))),
        "hazard_class": [name for name in query.hazard_classes if name in hit.hazard_classes],
    }


def list_concept_reasons(query: Profile, hit: Profile) -> Iterator[Reason]:
    concepts = query.ontology.concepts
    for kind, concept_ids in find_shared_concepts(query, hit).items():
        yield from (Reason(kind, concept_id, concepts[concept_id].label) for concept_id in concept_ids)
    for cause, effect in query.links:
        if (cause, effect) in hit.links:
            yield Reason("link", f"{cause}>{effect}", f"{concepts[cause].label} → {concepts[effect].label}")


class WordMatch:
    """Where the words of a query occur in a hit, and how rare they are."""

    def __init__(self, index: SimilarityIndex, query_features: Integers, document: Document) -> None:
        self._index, self._query_features, self._document = index, query_features, document
        text = document.report.text
        self._spans = [match.span() for match in _SENTENCE.finditer(text)] or [(0, min(len(text), 1))]
        sentences = [join_words(text[start:end]).split() for start, end in self._spans]
        self._words = list(chain.from_iterable(sentences))
        self._sentence_indexes = np.arange(len(sentences)).repeat(list(map(len, sentences)))
        descriptions = describe_words(self._words)
        self._is_cjk = descriptions[1] == 1
        features, word_indexes, unigram_count = hash_wording(descriptions, self._sentence_indexes)
        matched = np.flatnonzero(is_member(features, query_features))
        self._features, self._word_indexes = features[matched], word_indexes[matched]
        self._is_bigram = matched >= unigram_count

    def list_words(self) -> list[Reason]:
        """Return the rarest shared words and CJK phrases."""
        weights = self._weigh_words() | self._weigh_phrases()
        words = sorted((word for word in weights if len(word) > 1), key=lambda word: (-weights[word], word))
        return [Reason("word", word, word) for word in words[:MAX_SHARED_WORD_COUNT]]

    def _weigh_words(self) -> dict[str, float]:
        """Return the weight of each shared non-CJK word; of several with one stem, only the last is kept."""
        is_word = ~self._is_cjk[self._word_indexes]
        index_by_feature = dict(zip(self._features[is_word], self._word_indexes[is_word], strict=True))
        weights = self._index.get_weights(np.array(list(index_by_feature), np.int64))
        return {self._words[index]: weight for index, weight in zip(index_by_feature.values(), weights, strict=True)}

    def _weigh_phrases(self) -> dict[str, float]:
        """Join each run of overlapping shared CJK bigrams into a phrase, which has the sum of their weights."""
        indexes = self._word_indexes[self._is_bigram]
        weights = self._index.get_weights(self._features[self._is_bigram])
        run_starts = np.flatnonzero(np.diff(indexes, prepend=-2) != 1)
        phrases: dict[str, float] = {}
        for start, stop in pairwise([*run_starts, len(indexes)]):
            characters = self._words[indexes[start] : indexes[stop - 1] + 2]
            phrases["".join(characters[:MAX_SHARED_PHRASE_LENGTH])] = sum(weights[start:stop])
        return phrases

    def quote_best_sentence(self, ontology: Ontology) -> Evidence:
        """Quote the sentence that holds most of the query's words and steps; across languages only steps count."""
        starts = np.array([start for start, _ in self._spans])
        features, sentence_indexes = self._features.tolist(), self._sentence_indexes[self._word_indexes].tolist()
        step_spans: dict[int, tuple[int, int]] = {}
        for step in self._document.extraction.steps:
            step_features = np.array(hash_step(ontology, step.concept), np.int64)
            for feature in step_features[is_member(step_features, self._query_features)].tolist():
                features.append(feature)
                sentence_indexes.append(max(int(starts.searchsorted(step.spans[0][0], "right")) - 1, 0))
                step_spans.setdefault(sentence_indexes[-1], step.spans[0])
        # One integer encodes a feature and a sentence, so a feature counts once in a sentence.
        distinct = sort_distinct(np.array(features, np.int64) * len(starts) + np.array(sentence_indexes, np.int64))
        weights = self._index.get_weights(distinct // len(starts))
        best = int(np.bincount(distinct % len(starts), weights, len(starts)).argmax())
        return quote_span(self._document, *step_spans.get(best, self._spans[best]))


def split_causes_and_effects(document: Document, ontology: Ontology) -> tuple[list[StepQuote], list[StepQuote]]:
    extraction = document.extraction
    origins = {link.cause for link in extraction.links} - {link.effect for link in extraction.links}
    causes: list[StepQuote] = []
    effects: list[StepQuote] = []
    for position, step in enumerate(extraction.steps):
        concept, phase = ontology.concepts[step.concept], ontology.get_phase(step.concept)
        quote = StepQuote(concept.id, concept.label, phase, document.report.text[slice(*step.spans[0])])
        if phase == "Condition" or (position in origins and phase != "Consequence"):
            causes.append(quote)
        elif phase in ("Event", "Consequence"):
            effects.append(quote)
    return causes, effects
