"""Model-written sentence frames that assert or deny a phrase of the phrase bank."""

from random import Random

from extractors.evaluation import LabelledReport
from extractors.training.corpus import Phrases
from ontology import load_ontology

FULL_STOPS = {"en": ".", "it": ".", "ja": "。", "zh": "。"}
FRAMED_PHASES = ("Condition", "Event")
# For each language, pairs of an asserting frame and a denying frame.
FRAMES = {
    "en": (
        ("The investigation confirmed that {}.", "The investigation ruled out that {}."),
        ("There was clear evidence that {}.", "There was no evidence that {}."),
        ("We suspected {}, and this proved right.", "We suspected {}, but this proved wrong."),
        (
            "It was first thought that {}, and tests confirmed it.",
            "It was first thought that {}, but tests excluded it.",
        ),
        ("{}: confirmed.", "{}: ruled out."),
        ("{} - this was the cause.", "{} - this was not the case."),
        ("{}, which was a factor.", "{} was considered and discounted."),
        ("Checks found {}.", "Checks found no sign of {}."),
        ("The review identified {} as the cause.", "The review eliminated {} as a cause."),
        ("Records show {}.", "Nothing suggests {}."),
        ("{} was found to have contributed.", "{} was ruled out."),
    ),
    "it": (
        ("L'indagine ha confermato che {}.", "L'indagine ha escluso che {}."),
        ("Risulta che {}.", "Non risulta che {}."),
        (
            "Si sospettava che {}, e l'ipotesi è stata confermata.",
            "Si sospettava che {}, ma l'ipotesi è stata smentita.",
        ),
        ("{}: causa accertata.", "{}: ipotesi scartata."),
        ("Dai controlli è emerso: {}.", "Dai controlli non è emersa traccia di {}."),
        ("È stato accertato che {}.", "È stato escluso che {}."),
        ("{}, come accertato in seguito.", "{} è stata esclusa come causa."),
    ),
    "ja": (
        ("調査の結果、{}ことが判明した。", "調査の結果、{}可能性は否定された。"),
        ("{}ことが確認された。", "{}形跡は認められなかった。"),
        ("当初{}と疑われ、その通りであった。", "当初{}と疑われたが、そうではなかった。"),
        ("{}ことが原因である。", "{}ことが原因ではない。"),
        ("{}という事実があった。", "{}という事実はなかった。"),
        ("点検で{}のが見つかった。", "点検で{}可能性は除外された。"),
    ),
    "zh": (
        ("经调查，确认{}。", "经调查，排除了{}的可能。"),
        ("检查发现{}。", "检查未发现{}的情况。"),
        ("起初怀疑{}，后经证实。", "起初怀疑{}，后被排除。"),
        ("事故原因是{}。", "事故原因并非{}。"),
        ("存在{}的问题。", "不存在{}的问题。"),
        ("事故与{}有关。", "事故与{}无关。"),
    ),
}


def sample_framed_pair(phrases: Phrases, rng: Random) -> list[LabelledReport]:
    """Return one phrase asserted and denied; half of the pairs share another step, before or after the frame."""
    language = rng.choice(sorted(phrases))
    framed_concepts = {concept for phase in FRAMED_PHASES for concept in load_ontology().get_descendants(phase)}
    concepts = [concept for concept in phrases[language] if concept in framed_concepts]
    framed_concept, other_concept = rng.sample(concepts, 2)
    parts = [(rng.choice(FRAMES[language]), framed_concept, rng.choice(phrases[language][framed_concept]))]
    if rng.random() < 0.5:
        plain_frame = "{}" + FULL_STOPS[language]
        parts.append(((plain_frame, plain_frame), other_concept, rng.choice(phrases[language][other_concept])))
    rng.shuffle(parts)
    reports = []
    for is_denied in (False, True):
        text, steps = "", []
        for frames, concept, phrase in parts:
            prefix, suffix = frames[is_denied].split("{}")
            text += (" " if text.endswith(".") else "") + prefix
            if not (is_denied and concept == framed_concept):
                steps.append({"concept": concept, "spans": [[len(text), len(text) + len(phrase)]]})
            text += phrase + suffix
        reports.append({"lang": language, "text": text, "steps": steps})
    return reports
