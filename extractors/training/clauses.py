"""Labelled clauses with other subjects and in long routine text, where the concept of a step must not change."""

from collections import defaultdict
from random import Random

from extractors.evaluation import LabelledReport
from extractors.training.augmentation import SENTENCE_BOUNDARY, SPACES, stitch_phrases
from extractors.training.corpus import Corpus
from extractors.training.frames import FULL_STOPS
from ontology import load_ontology

LANGUAGE_SHARES = {"en": 0.5, "ja": 0.3, "zh": 0.1, "it": 0.1}
MAX_CLAUSE_LENGTH = 70
ROUTINE_RATE = 0.06
ROUTINE_CHARACTER_COUNT = 900
# What joins a role to a clause that has no subject, in the languages that omit subjects.
SUBJECT_MARKERS = {"ja": "が", "zh": ""}
# The events that happen to a person, so that a role is a valid subject.
PERSON_GROUPS = ("fall", "contact", "exposure", "slip_trip", "electric_shock", "struck_by_vehicle")


def list_predicates(report: LabelledReport, person_concepts: set[str]) -> list[tuple[str, str]]:
    """Return (concept, clause) for the steps of `report` whose subject is a person, without that subject."""
    text, language = report["text"], report["lang"]
    people = [(start, end) for start, end, name in report.get("entities", []) if name == "Person"]
    predicates = []
    for step in report.get("steps", []):
        start, end = step["spans"][0]
        inside = [span for span in people if start <= span[0] and span[1] < end]
        if end - start > MAX_CLAUSE_LENGTH:
            continue
        if inside and text[start : inside[0][0]].lower() in ("", "the ", "an ", "a ", "il ", "l'"):
            predicates.append((step["concept"], text[inside[0][1] : end]))
        elif language in SUBJECT_MARKERS and not inside and step["concept"] in person_concepts:
            predicates += [(step["concept"], SUBJECT_MARKERS[language] + text[start:end])] * (
                "が" not in text[start:end]
            )
    return predicates


def sample_clause_reports(corpus: Corpus, rng: Random, count: int) -> list[LabelledReport]:
    """Give real predicates a role from the ontology as their subject; put some after text that has no step."""
    ontology = load_ontology()
    person_concepts = {concept for group in PERSON_GROUPS for concept in ontology.get_descendants(group)}
    roles = [ontology.concepts[concept_id] for concept_id in ontology.get_descendants("Person")]
    predicates: dict[str, list[tuple[str, str]]] = defaultdict(list)
    routine_sentences: dict[str, list[str]] = defaultdict(list)
    for report in corpus.labelled + corpus.pairs:
        predicates[report["lang"]] += list_predicates(report, person_concepts) if "entities" in report else []
        if report.get("steps") == []:
            routine_sentences[report["lang"]] += filter(None, SENTENCE_BOUNDARY.split(report["text"]))

    reports = []
    for language in rng.choices(list(LANGUAGE_SHARES), list(LANGUAGE_SHARES.values()), k=count):
        role = rng.choice(roles)
        subject = rng.choice((role.labels[language], *role.synonyms.get(language, ())))
        subject = rng.choice(("The ", "The ", "A ", "")) + subject if language == "en" else subject
        steps = [(concept, subject + clause) for concept, clause in rng.sample(predicates[language], 1)]
        concept = rng.choice(list(corpus.phrases[language]))
        steps += [(concept, rng.choice(corpus.phrases[language][concept]))] * (rng.random() < 0.5)
        report = stitch_phrases(language, steps, rng)
        if rng.random() < ROUTINE_RATE:
            sentences = [
                sentence.rstrip(FULL_STOPS[language]) + FULL_STOPS[language] + SPACES[language]
                for sentence in rng.choices(routine_sentences[language], k=rng.choice((1, 2, 8)))
            ]
            prefix, length = "", ROUTINE_CHARACTER_COUNT // (1 if SPACES[language] else 4)
            while len(prefix) < length:
                prefix += rng.choice(sentences)
            report["text"] = prefix + report["text"]
            for step in report["steps"]:
                step["spans"] = [[start + len(prefix), end + len(prefix)] for start, end in step["spans"]]
        reports.append(report)
    return reports
