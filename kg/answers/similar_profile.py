"""What a text is searched by: its words, steps, links and things."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec import structs

from extractors.extraction import Entity, Extraction
from kg.vocabulary import Vocabulary
from ontology.normalization import MAX_TERM_LENGTH, normalize_term
from ontology.word_forms import CJK_PATTERN
from queries.keys import to_keys
from queries.similarity_features import (
    Integers,
    describe_words,
    hash_link,
    hash_step,
    hash_term,
    hash_wording,
    is_occurrence,
    list_lineage,
)
from queries.words import join_words

# Nearly every report has a worker, so sharing one explains nothing.
PERSON_TYPE = "Person"
MAX_KEYWORD_COUNT = 4
# A narrative is largely background: beyond a few words, only this share of it is expected to state anything.
BACKGROUND_FREE_LENGTH = 20
STATED_SHARE = 0.4
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Mention:
    """An entity with its normalised `text` and the concept that it denotes."""

    start: int
    end: int
    text: str
    type: str
    concept: str | None


class Profile:
    """The words and concepts of one text; `named_ids` are concepts to add to those of `extraction`."""

    def __init__(
        self, text: str, extraction: Extraction, vocabulary: Vocabulary, named_ids: Sequence[str] = ()
    ) -> None:
        self.text, self.extraction, self.vocabulary = text, extraction, vocabulary
        self.ontology = vocabulary.ontology
        steps = [step.concept for step in extraction.steps]
        self.links = dict.fromkeys((steps[link.cause], steps[link.effect]) for link in extraction.links)
        self._named_ids = list(named_ids)
        self.steps = dict.fromkeys([*steps, *filter(self.ontology.is_step_concept, named_ids)])

    @cached_property
    def mentions(self) -> list[Mention]:
        mentions = []
        for entity in self.extraction.entities:
            if entity.end - entity.start <= MAX_TERM_LENGTH:
                text = normalize_term(self.text[entity.start : entity.end])
                concept_id = self.vocabulary.linker.link(text, entity.type, self.extraction.language)
                mentions.append(Mention(entity.start, entity.end, text, entity.type, concept_id))
        return mentions

    @cached_property
    def term_concepts(self) -> list[str]:
        """The concepts that terms denote, without the occurrences that lie outside every step."""
        spans = [span for step in self.extraction.steps for span in step.spans]
        return self._named_ids + [
            mention.concept
            for mention in self.mentions
            if mention.concept
            if not is_occurrence(self.ontology, mention.concept)
            or any(start <= mention.start < end for start, end in spans)
        ]

    @cached_property
    def things(self) -> dict[str, None]:
        """The entity concepts that are mentioned, without occurrences and people."""
        ontology = self.ontology
        return dict.fromkeys(
            concept_id
            for concept_id in self.term_concepts
            if not is_occurrence(ontology, concept_id) and ontology.get_root(concept_id) != PERSON_TYPE
        )

    @cached_property
    def thing_lineages(self) -> set[str]:
        return {name for thing in self.things for name in list_lineage(self.ontology, thing)}

    @cached_property
    def hazard_classes(self) -> list[str]:
        return sorted({name for thing in self.things for name in self.ontology.concepts[thing].hazard_classes})

    def compute_features(self) -> Integers:
        """Return the features that the index would hold for this text."""
        words = join_words(self.text).split()
        features = hash_wording(describe_words(words), np.zeros(len(words), np.int64))[0].tolist()
        features += [feature for concept_id in self.steps for feature in hash_step(self.ontology, concept_id)]
        features += [feature for concept_id in self.term_concepts for feature in hash_term(self.ontology, concept_id)]
        return to_keys([*features, *(hash_link(*link) for link in self.links)])

    def compute_topicality(self) -> float:
        """Return the share of the text that confident steps and linked terms account for."""
        values = np.zeros(len(self.text))
        for step in self.extraction.steps:
            for start, end in step.spans:
                values[start:end] = step.confidence**2
        for mention in self.mentions:
            if mention.concept:
                values[mention.start : mention.end] = 1
        values = values[[character.isalnum() for character in self.text]]
        return float(values.sum() / max(min(len(values), BACKGROUND_FREE_LENGTH + STATED_SHARE * len(values)), 1))


def build_query_profile(text: str, extraction: Extraction, vocabulary: Vocabulary) -> tuple[Profile, float]:
    """Return the profile of a query and its topicality.

    The tagger is trained on sentences, so the words of a keyword query are also looked up in the ontology.
    """
    if concept := vocabulary.ontology.find_concept(text.strip()):
        return Profile(text, structs.replace(extraction, steps=(), links=()), vocabulary, [concept.id]), 1.0
    profile = Profile(text, extraction, vocabulary)
    if len(words := list(_WORD.finditer(text))) <= MAX_KEYWORD_COUNT and len(text) <= MAX_TERM_LENGTH:
        entities = [*extraction.entities, *_find_untagged_things(profile, words)]
        profile = Profile(text, structs.replace(extraction, entities=tuple(entities)), vocabulary)
    if len(join_words(text).split()) <= MAX_KEYWORD_COUNT:
        # Here a term such as "leak" asks for that step, even if the tagger found none.
        named_ids = [mention.concept for mention in profile.mentions if mention.concept]
        profile = Profile(text, profile.extraction, vocabulary, named_ids)
    return profile, profile.compute_topicality()


def _find_untagged_things(profile: Profile, words: Sequence[re.Match[str]]) -> Iterator[Entity]:
    linked_mentions = [mention for mention in profile.mentions if mention.concept]
    for word in words:
        # A run of CJK characters is a sentence, not a word.
        if CJK_PATTERN.search(word[0]):
            continue
        if all(mention.end <= word.start() or word.end() <= mention.start for mention in linked_mentions):
            concept_id = profile.vocabulary.linker.link(word[0], language=profile.extraction.language)
            if concept_id and not is_occurrence(profile.ontology, concept_id):
                yield Entity(*word.span(), profile.ontology.get_root(concept_id), 1.0)
