"""Convert an Extraction to the JSON fields of a labelled report."""

from typing import Any

from extractors.extraction import Extraction
from ontology import load_ontology


def format_extraction(extraction: Extraction) -> dict[str, Any]:
    """Return `lang`, `entities`, `steps`, `links` and `passages`; each item ends with its confidence."""
    ontology = load_ontology()
    return {
        "lang": extraction.language,
        "entities": [[entity.start, entity.end, entity.type, entity.confidence] for entity in extraction.entities],
        "steps": [
            {
                "phase": ontology.get_phase(step.concept),
                "concept": step.concept,
                "spans": [list(span) for span in step.spans],
                "confidence": step.confidence,
            }
            for step in extraction.steps
        ],
        "links": [[link.cause, link.effect, link.confidence] for link in extraction.links],
        "passages": [[passage.start, passage.end, passage.tag, passage.confidence] for passage in extraction.passages],
    }
