"""Make more training texts: labelled ones from the phrase bank, and varied ones for the teacher to label."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random

from extractors.evaluation import LabelledReport
from extractors.training.corpus import NO_STEP, Corpus
from extractors.training.frames import FULL_STOPS, sample_framed_pair
from ontology import load_ontology

SPACES = {"en": " ", "it": " ", "ja": "", "zh": ""}
FRAMED_PAIR_COUNT = 800
CLAUSE_SEPARATORS = {
    "en": (". ", ". ", ", ", "; ", " and ", " ", " - ", ". Then "),
    "it": (". ", ". ", ", ", "; ", " e ", ". Poi "),
    "ja": ("。", "。", "、", "。また、", "。その後、", " "),
    "zh": ("。", "，", "，", "；", "，随后", " "),
}
SENTENCE_BOUNDARY = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
# Each rule changes the voice of a whole text.
VOICE_RULES: dict[str, tuple[dict[str, str], ...]] = {
    "en": (
        {r"(?:the |an )?(?:employee|ee|worker|miner|victim)(?: #\d)?|s?he": "I", "his|her": "my", "him": "me"},
        {
            r"(?:the |an )?(?:employee|ee|worker|miner)s?(?: #\d)?|s?he|they": "we",
            "his|her|their": "our",
            "was": "were",
        },
        {"the|an?|his|her|was|were|that": ""},
        {r"employee(?: #\d)?": "victim"},
    ),
    "it": ({"il|lo|la|i|gli|le|un|una": ""}, {"ha": "ho", "si è": "mi sono"}),
}
# Each rule adds or removes one denial. The teacher decides what the result states.
DENIAL_RULES = {
    "en": (
        (r"\b(was|were|had)\b", (r"\1 not", r"\1 never", r"\1 nearly", r"\1 almost")),
        (r"\b(fell|struck|hit|\w{4,}ed)\b", (r"nearly \1", r"almost \1", r"could have \1", r"never \1")),
        (r"\b(?:not|no) |n't\b", ("",)),
        (r"\bwithout\b", ("with",)),
        (r"\ban?\b", ("no",)),
    ),
    "it": (
        (r"\b(si è|è|ha|era|aveva|hanno|sono)\b", (r"non \1", r"\1 quasi")),
        (r"\bnon ", ("",)),
        (r"\bsenza\b", ("con",)),
        (r"\buna?\b", ("nessun", "nessuna")),
    ),
    "ja": (
        (r"した(?=。|$)", ("しなかった", "しそうになった", "することはなかった", "していない", "するおそれがあった")),
        (r"なかった", ("た",)),
        (r"があった", ("はなかった",)),
    ),
    "zh": (
        (r"(发生|造成|导致|发现)", (r"未\1", r"险些\1", r"没有\1", r"可能\1", r"差点\1")),
        (r"未|没有", ("已", "")),
        (r"无|缺少", ("有", "已配备")),
    ),
}
VARIANT_SHARES = {"en": 0.54, "it": 0.15, "ja": 0.19, "zh": 0.12}
MAX_SOURCE_SIZE = 4000
# Sources whose voices or labels no large unlabelled source has.
SOURCE_WEIGHTS = {"model-written": 2.5, "hpg-spans": 3, "informo": 4, "asrs": 2}
TYPO_RATE = 0.1
# A short text gets more denials, since one word there decides more of its labels.
MAX_DENIED_LENGTH = 160


def stitch_phrases(language: str, steps: Sequence[tuple[str, str]], rng: Random) -> LabelledReport:
    """Join (concept, phrase) items into a report whose links and order are unlabelled."""
    text, labelled_steps = "", []
    for concept, phrase in steps:
        text += rng.choice(CLAUSE_SEPARATORS[language]) if text else ""
        if concept != NO_STEP:
            labelled_steps.append({"concept": concept, "spans": [[len(text), len(text) + len(phrase)]]})
        text += phrase
    return {"lang": language, "text": text + rng.choice(("", FULL_STOPS[language])), "steps": labelled_steps}


def substitute_phrases(report: LabelledReport, phrases: dict[str, list[str]], rng: Random) -> LabelledReport:
    """Replace some step spans by phrases of the same concept, keeping the links and the order."""
    steps = [{"concept": step["concept"], "spans": []} for step in report["steps"]]
    text, position = "", 0
    for start, end, index in sorted(
        (*span, index) for index, step in enumerate(report["steps"]) for span in step["spans"]
    ):
        options = phrases.get(steps[index]["concept"])
        clause = rng.choice(options) if options and rng.random() < 0.4 else report["text"][start:end]
        text += report["text"][position:start]
        steps[index]["spans"].append([len(text), len(text) + len(clause)])
        text, position = text + clause, end
    return {"lang": report["lang"], "text": text + report["text"][position:], "steps": steps, "links": report["links"]}


def sample_phrase_reports(corpus: Corpus, rng: Random) -> list[LabelledReport]:
    """Return every phrase in a short text, some phrases asserted and denied, and some reports with new phrases."""
    reports = [
        substitute_phrases(report, corpus.phrases.get(report["lang"], {}), rng)
        for report in corpus.labelled
        if report.get("steps") and rng.random() < 0.2
    ]
    reports += [report for _ in range(FRAMED_PAIR_COUNT) for report in sample_framed_pair(corpus.phrases, rng)]
    for language, phrases in corpus.phrases.items():
        steps = [(concept, phrase) for concept, options in phrases.items() for phrase in options]
        rng.shuffle(steps)
        while steps:
            count = rng.choice((1, 1, 2, 3, 4))
            reports.append(stitch_phrases(language, steps[-count:], rng))
            del steps[-count:]
    return reports


def collect_terms(reports: Iterable[LabelledReport]) -> set[str]:
    """Return the entities, step quotes and alphabetic words of `reports`, in lower case."""
    terms: set[str] = set()
    for report in reports:
        spans = [*report.get("entities", []), *(span for step in report.get("steps", []) for span in step["spans"])]
        terms.update(report["text"][span[0] : span[1]].lower() for span in spans)
        terms.update(re.findall(r"[a-zà-ù]{3,}", report["text"].lower()))
    return terms


class VariantSampler:
    """Samples unlabelled variants of the corpus's texts, with small sources weighted up."""

    def __init__(self, corpus: Corpus, rng: Random) -> None:
        self.rng = rng
        self.entities: dict[tuple[str, str], list[str]] = defaultdict(list)
        self.sources: dict[str, dict[tuple[str, str], list[LabelledReport]]] = defaultdict(lambda: defaultdict(list))
        self.phrases = {
            language: [phrase for options in phrases.values() for phrase in options]
            for language, phrases in corpus.phrases.items()
        }
        for kind in ("labelled", "pairs", "unlabelled"):
            for report in getattr(corpus, kind):
                self.sources[report["lang"]][kind, report["source"]].append(report)
                for start, end, entity_type in report.get("entities", []):
                    self.entities[report["lang"], entity_type].append(report["text"][start:end])
        for concept, language, label in load_ontology().iterate_labels():
            if language and (language, concept.kind) in self.entities:
                self.entities[language, concept.kind].append(label)

    def sample_text(self, language: str) -> str:
        """Sample a report, and replace some of its labelled entities and steps."""
        sources = self.sources[language]
        weights = [
            min(len(reports), MAX_SOURCE_SIZE) ** 0.5 * SOURCE_WEIGHTS.get(name, 1)
            for (_, name), reports in sources.items()
        ]
        (source,) = self.rng.choices(list(sources.values()), weights)
        report = self.rng.choice(source)
        candidates = [
            (start, end, self.entities[language, name], 0.3) for start, end, name in report.get("entities", [])
        ]
        if phrases := self.phrases.get(language):
            candidates += [
                (span[0], span[1], phrases, 0.15) for step in report.get("steps", []) for span in step["spans"]
            ]
        text, position = "", 0
        for start, end, options, probability in sorted(candidates, key=lambda item: (item[0], -item[1])):
            if start >= position and self.rng.random() < probability:
                text, position = text + report["text"][position:start] + self.rng.choice(options), end
        return text + str(report["text"][position:])

    def sample_sentences(self, language: str) -> str:
        """Sample one to three consecutive sentences, or a phrase."""
        if language in self.phrases and self.rng.random() < 0.15:
            return self.rng.choice(self.phrases[language]) + FULL_STOPS[language]
        sentences = [sentence for sentence in SENTENCE_BOUNDARY.split(self.sample_text(language)) if sentence] or [""]
        start = self.rng.randrange(len(sentences))
        return SPACES[language].join(sentences[start : start + self.rng.choice((1, 1, 2, 3))])

    def rewrite_text(self, text: str, language: str) -> str:
        if language in VOICE_RULES and self.rng.random() < 0.3:
            for pattern, replacement in self.rng.choice(VOICE_RULES[language]).items():
                text = re.sub(rf"\b(?:{pattern})\b", replacement, text, flags=re.IGNORECASE)
        denial_rate = 0.5 if len(text) < MAX_DENIED_LENGTH and self.rng.random() < 0.25 else 0.1
        for pattern, replacements in DENIAL_RULES[language]:
            if self.rng.random() < denial_rate and (matches := list(re.finditer(pattern, text, re.IGNORECASE))):
                match = self.rng.choice(matches)
                text = text[: match.start()] + match.expand(self.rng.choice(replacements)) + text[match.end() :]
        if self.rng.random() < 0.06:
            text = re.sub(r"[.,;，。、]", SPACES[language], text)
        if self.rng.random() < 0.08:
            text = re.sub(r"[A-Za-z]{4,}", lambda match: self.misspell_word(match[0]), text)
        return text

    def misspell_word(self, word: str) -> str:
        """Drop, double or transpose a letter of `word`, at TYPO_RATE."""
        if self.rng.random() >= TYPO_RATE:
            return word
        index = self.rng.randrange(1, len(word) - 1)
        first, second = word[index], word[index + 1]
        return word[:index] + self.rng.choice((second, first + first + second, second + first)) + word[index + 2 :]

    def sample_report(self) -> LabelledReport:
        (language,) = self.rng.choices(list(VARIANT_SHARES), list(VARIANT_SHARES.values()))
        part_count = self.rng.choice((0, 0, 0, 1, 1, 1, 2, 3))
        parts = [self.sample_sentences(language) for _ in range(part_count)] or [self.sample_text(language)]
        return {"lang": language, "text": self.rewrite_text(SPACES[language].join(parts), language)}
