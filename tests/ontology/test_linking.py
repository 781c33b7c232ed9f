import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontology import Concept, Ontology, load_ontology
from ontology.linking import TermLinker
from ontology.normalization import MAX_TERM_LENGTH


@pytest.fixture(scope="module")
def linker():
    return TermLinker(load_ontology())


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        (
            "forklift",
            ["Forklift", "FLT", "muletto", "叉车", "ﾌｫｰｸﾘﾌﾄ", "fork-lift", "forklifts", "muletti", "forklfit"],
        ),
        (
            "hydrogen_sulfide",
            ["H2S", "H₂S", "hydrogen sulphide", "硫化水素", "硫化氢", "H2S gas", "idrogeno solforato"],
        ),
        ("ammonia", ["amonia", "ammonia vapour", "液化アンモニアガス", "vapori di ammoniaca"]),
        ("carbon_dioxide", ["CO2", "compressed CO2"]),
        ("compressor", ["hydrogen compressor", "水素圧縮機", "compressore di idrogeno", "compressor K-201 (spare)"]),
        ("pipe", ["section of pipe", "tratto di tubazione", "出口配管"]),
        ("ladder", ["the ladder", "24 ft wooden ladder", "ladder with wheels"]),
        ("worker", ["Employee #1", "employees #1 and #2", "lavoratori"]),
        ("index_finger", ["left index finger", "tip of his right index finger", "右手食指"]),
        ("fracture", ["fractured", "fractures", "fratture multiple"]),
        ("slip_trip", ["slipped", "tripping", "scivolato", "滑って"]),
        ("hot_work", ["welded", "welding operations", "溶接作業"]),
        ("leak", ["ammonia leak", "fuoriuscita", "冷媒漏れ", "perdita di gas"]),
        ("fire_extinguisher", ["fire extinguisher", "dry powder extinguishers", "干粉灭火器", "extinguishor"]),
        ("scaffold", ["scafold"]),
    ],
)
def test_variants_link_to_one_concept(linker, expected, texts):
    assert {text: linker.link(text) for text in texts} == dict.fromkeys(texts, expected)


@pytest.mark.parametrize(
    ("text", "wrong_id"),
    [
        ("hydrogen sulfide", "hydrogen"),
        ("hydrogen bromide", "hydrogen"),
        ("臭化水素", "hydrogen"),
        ("溴化氢", "hydrogen"),
        ("idrogeno arsenicale", "hydrogen"),
        ("methanol", "methane"),
        ("nitro methane", "methane"),
        ("クロロメタン", "methane"),
        ("menthane", "methane"),
        ("butene", "butane"),
        ("chlorite", "chlorine"),
        ("propanal", "propane"),
        ("Co-60", "carbon_monoxide"),
        ("non-flammable gas", "flammable_gas"),
        ("fire extinguisher", "fire"),
        ("fire water", "fire"),
        ("no fire", "fire"),
        ("risk of fire", "fire"),
        ("未爆炸", "explosion"),
        ("漏れなし", "leak"),
        ("滑らない", "slip_trip"),
        ("diesel exhaust fluid", "diesel"),
        ("forklift driver", "forklift"),
        ("ladder cage", "ladder"),
        ("pointer", "painter"),
    ],
)
@pytest.mark.parametrize("use_type", [False, True])
def test_similar_term_is_not_linked(linker, text, wrong_id, use_type):
    entity_type = load_ontology().concepts[wrong_id].kind.replace("Event", "Occurrence") if use_type else None
    assert linker.link(text, entity_type) != wrong_id


@pytest.mark.parametrize(
    "text", ["P-101", "P-102", "", " ", "#2", "head and neck", "xenon gas", "very " * MAX_TERM_LENGTH + "long ladder"]
)
def test_term_is_left_unlinked(linker, text):
    assert linker.link(text) is None


@pytest.mark.parametrize(
    ("text", "entity_type", "expected"),
    [
        ("face", "BodyPart", "face"),
        ("face", "Location", "working_face"),
        ("broken", "Injury", "fracture"),
        ("broken", "Occurrence", "breakage"),
        ("cut", "Activity", "cutting"),
        ("cut", "Injury", "laceration"),
        ("gas detector", "Equipment", "gas_detector"),
        ("出口弁", "Equipment", "valve"),
        ("HCl", "Gas", "hydrogen_chloride"),
        ("HCl", "Chemical", "hydrochloric_acid"),
        ("磁石", "Material", None),
        ("スカート", "Equipment", None),
        ("flange face", "Equipment", None),
        ("消防安全标志", "Control", "safety_sign"),
        ("hydrogen", "Person", None),
    ],
)
def test_entity_type_selects_sense(linker, text, entity_type, expected):
    assert linker.link(text, entity_type) == expected


def test_language_separates_homographs(linker):
    assert linker.link("scale", "Equipment", "it") == "ladder"
    assert linker.link("scale", "Equipment", "en") != "ladder"
    assert [linker.link("右脚", "BodyPart", language) for language in ("ja", "zh")] == ["leg", "foot"]


def test_overrides_take_precedence():
    linker = TermLinker(load_ontology(), {"p-101": "pump", "flt": None})
    assert [linker.link(text) for text in ("Ｐ-101", "P-102", "FLT", "forklift")] == ["pump", None, None, "forklift"]


def test_user_concept_is_linked():
    concept = Concept("site_buggy", "Equipment", "vehicle", {"en": "site buggy"})
    linker = TermLinker(Ontology([*load_ontology().concepts.values(), concept]))
    assert linker.link("electric site buggies", "Equipment") == "site_buggy"


def test_preferred_label_of_every_entity_concept_links_to_it(linker):
    ontology = load_ontology()
    mismatches = [
        (label, concept.id, linked_id)
        for concept in ontology.concepts.values()
        if concept.kind in ontology.entity_types
        for language, label in concept.labels.items()
        if (linked_id := linker.link(label, concept.kind, language)) != concept.id
    ]
    assert mismatches == []


FRAGMENTS = [
    "pump",
    "of",
    "di",
    "gas",
    "and",
    "leak",
    "no",
    "#1",
    "(",
    ")",
    "弁",
    "ガス",
    "作業",
    "、",
    "piece",
    "the",
    "",
]
TERMS = st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=6).map(" ".join)
QUERIES = st.tuples(TERMS, st.sampled_from([None, "Equipment", "Gas", "Activity"]), st.sampled_from([None, "en", "it"]))


@pytest.fixture(scope="module")
def second_linker():
    return TermLinker(load_ontology())


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(QUERIES, max_size=5))
def test_link_is_total_and_independent_of_call_order(linker, second_linker, queries):
    concept_ids = [linker.link(*query) for query in queries]
    assert set(concept_ids) <= {None, *load_ontology().concepts}
    assert concept_ids[::-1] == [second_linker.link(*query) for query in reversed(queries)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("右足親指", "toe"), ("原動機付自転車", "motorcycle"), ("靭帯損傷", "sprain_strain"), ("检测报告", None)],
)
def test_compound_is_not_linked_by_a_misleading_head(linker, text, expected):
    assert linker.link(text) == expected
