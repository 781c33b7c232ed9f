import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontology import Concept, Ontology, load_ontology
from ontology.errors import SafetyKgError
from ontology.normalization import normalize_term


@pytest.fixture
def ontology():
    return load_ontology()


def test_upper_levels(ontology):
    assert ontology.phases == ("Action", "Condition", "Event", "Consequence", "Response", "Measure")
    assert len(ontology.entity_types) == 12
    assert len(ontology.step_concept_ids) == 140
    assert sum(concept.kind in ontology.entity_types for concept in ontology.concepts.values()) >= 800


def test_hierarchy(ontology):
    assert ontology.get_ancestors("fall_to_lower_level") == ("fall", "Event")
    assert set(ontology.get_descendants("fall")) == {"fall", "fall_to_lower_level", "fall_same_level"}
    assert {"forklift", "truck"} <= set(ontology.get_descendants("vehicle"))
    assert [ontology.get_phase(id_) for id_ in ("corrosion", "human", "Condition")] == ["Condition"] * 3
    assert not any(map(ontology.is_step_concept, ("forklift", "Equipment", "toxic", "undefined")))
    with pytest.raises(SafetyKgError, match="forklift"):
        ontology.get_phase("forklift")


def test_hazard_class_descendants_are_its_substances(ontology):
    toxic_ids = ontology.get_descendants("toxic")
    assert {"chlorine", "ammonia"} <= set(toxic_ids)
    assert "nitrogen" not in toxic_ids


def test_severity_runs_from_no_injury_to_fatality(ontology):
    severities = {c.id: c.severity for c in ontology.concepts.values() if c.kind == "Consequence"}
    assert severities["no_injury"] == 0
    assert severities.pop("fatality") > max(severities.values())


def test_actions_have_three_to_five_controls(ontology):
    assert {len(c.controls) for c in ontology.concepts.values() if c.kind == "Action"} <= {3, 4, 5}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fall_to_lower_level", "fall_to_lower_level"),
        ("Fall to lower  level", "fall_to_lower_level"),
        ("fall from height", "fall_to_lower_level"),
        ("墜落", "fall_to_lower_level"),
        ("death", "fatality"),
        ("Leaks", "leak"),
        ("spill", "leak"),
        ("electrocution", "electric_shock"),
        ("动火", "hot_work"),
        ("ﾌｫｰｸﾘﾌﾄ", "forklift"),
        ("Equipment", "Equipment"),
        ("equipment", "equipment"),
    ],
)
def test_find_concept(ontology, text, expected):
    assert ontology.find_concept(text).id == expected


def test_find_concept_with_steps_only(ontology):
    assert ontology.find_concept("forklift", steps_only=True) is None
    assert ontology.find_concept("Inspection", steps_only=True).id == "inspection"


def test_every_step_label_finds_its_concept(ontology):
    for concept in map(ontology.concepts.get, ontology.step_concept_ids):
        for label in concept.labels.values():
            assert ontology.find_concept(label) == concept, label


def test_preferred_english_labels_are_unique(ontology):
    counts = Counter(normalize_term(concept.label) for concept in ontology.concepts.values())
    assert [label for label, count in counts.items() if count > 1] == []


def test_suggest_concepts(ontology):
    assert ontology.suggest_concepts("forklfit")[0] == "forklift"
    assert ontology.suggest_concepts("corosion", steps_only=True)[0] == "corrosion"
    assert all(map(ontology.is_step_concept, ontology.suggest_concepts("fire hose", steps_only=True)))
    assert ontology.suggest_concepts("qqqq") == []


def test_user_concept_extends_ontology(ontology):
    concept = Concept("site_buggy", "Equipment", "vehicle", {"it": "macchinetta"})
    extended = Ontology([*ontology.concepts.values(), concept])
    assert extended.find_concept("Macchinetta").label == "macchinetta"
    assert "site_buggy" in extended.get_descendants("Equipment")
    assert "site_buggy" not in ontology.concepts


@pytest.mark.parametrize(
    ("concepts", "message"),
    [
        ([Concept("a", "Phase"), Concept("a", "Phase")], "already in use"),
        ([Concept("a", "Gas", "b")], "unknown broader concept 'b'"),
        ([Concept("a", "Gas", "b"), Concept("b", "Gas", "a")], "its own ancestor"),
        ([Concept("a", "Gas", hazard_classes=("b",))], "unknown hazard class 'b'"),
    ],
)
def test_invalid_hierarchy_is_rejected(concepts, message):
    with pytest.raises(SafetyKgError, match=message):
        Ontology(concepts)


def test_loading_imports_no_heavy_library():
    code = (
        "import sys, ontology.linking; ontology.load_ontology();"
        "assert not {'rdflib', 'numpy', 'rapidfuzz'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_normalize_term():
    assert normalize_term("  Ｈ２Ｓ\u3000Ｇas\n") == "h2s gas"


@settings(derandomize=True)
@given(st.text())
def test_normalize_term_is_idempotent(text):
    assert normalize_term(normalize_term(text)) == normalize_term(text)
