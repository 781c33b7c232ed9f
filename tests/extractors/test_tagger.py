import json
import os
import shutil
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.extraction import EMBEDDING_DTYPE
from extractors.formatting import format_extraction
from extractors.model_files import CONFIG_FILE, ENCODER_FILE, SHIPPED_MODEL_DIRECTORY, read_config, write_config
from extractors.tagger import MAX_TEXT_LENGTH, Tagger, get_model_version
from ontology import load_ontology
from ontology.errors import SafetyKgError

FALL = "The rigger fell from the platform and broke his hip."
JAPANESE = "İ班の作業員がP-101ポンプ付近で転倒した👷。ｱﾝﾓﾆｱが漏えいした。"
ITALIAN = "L'operaio è caduto dalla scala perché il piolo si è rotto.\nHa riportato la frattura del polso."
FRAGMENTS = [
    "fell",
    "the ladder",
    "broke his hip",
    "転倒した",
    "ｶﾞｽが漏えい",
    "起火",
    "è",
    "e\u0300",
    "㎏",
    "ﬁre",
    "¨",
    "▁",
]
SEPARATORS = [" ", "\r\n", "\u3000", "\u00a0", "\u200b", "\x00", "\ud800", ".", "👷"]
TEXTS = st.lists(st.sampled_from(FRAGMENTS + SEPARATORS) | st.text(max_size=3), max_size=25).map("".join)


@pytest.fixture(scope="module")
def tagger():
    return Tagger()


@pytest.fixture
def model_directory(tmp_path):
    return shutil.copytree(SHIPPED_MODEL_DIRECTORY, tmp_path / "José 安全")


def get_quotes(text, extraction):
    return {step.concept: text[slice(*step.spans[0])] for step in extraction.steps}


def describe_extraction(text, extraction):
    def normalize_quote(start, end):
        return unicodedata.normalize("NFC", text[start:end]).casefold().split()

    return (
        [(normalize_quote(entity.start, entity.end), entity.type, entity.confidence) for entity in extraction.entities],
        [([normalize_quote(*span) for span in step.spans], step.concept, step.confidence) for step in extraction.steps],
        extraction.links,
        extraction.embedding,
    )


def test_steps_are_ordered_linked_and_quoted(tagger):
    result = format_extraction(tagger.extract(FALL))
    assert [(step["phase"], step["concept"]) for step in result["steps"]] == [
        ("Event", "fall_to_lower_level"),
        ("Consequence", "fracture"),
    ]
    assert FALL[slice(*result["steps"][1]["spans"][0])] == "broke his hip"
    assert [link[:2] for link in result["links"]] == [[0, 1]]
    assert [48, 51, "BodyPart"] in [entity[:3] for entity in result["entities"]]
    assert result["passages"] == []


def test_long_text_is_read_to_its_end(tagger):
    text = "The weekly meeting took place in the office. " * 400 + FALL
    assert get_quotes(text, tagger.extract(text))["fracture"] == "broke his hip"


def test_links_of_later_segments_index_their_own_steps(tagger):
    extraction = tagger.extract(FALL + " The weekly meeting took place in the office." * 170 + " " + FALL)
    steps = extraction.steps
    causes = [steps[link.cause] for link in extraction.links if steps[link.effect].concept == "fracture"]
    assert [(step.concept, step.spans[0][0]) for step in causes] == [
        ("fall_to_lower_level", 0),
        ("fall_to_lower_level", 7703),
    ]


def test_offsets_count_code_points(tagger):
    quotes = get_quotes(JAPANESE, tagger.extract(JAPANESE))
    assert quotes["leak"] == "ｱﾝﾓﾆｱが漏えいした"
    assert quotes["fall_same_level"].endswith("転倒した")


@pytest.mark.parametrize(
    "text", ["No fire occurred. He was wearing his harness and did not fall.", "Corrosion was ruled out."]
)
def test_denials_are_not_steps(tagger, text):
    assert tagger.extract(text).steps == ()


@pytest.mark.parametrize("text", [FALL, ITALIAN, "バルブからガスが漏えいし、作業員が火傷を負った。"])
@pytest.mark.parametrize(
    "transform", [str.upper, lambda text: unicodedata.normalize("NFD", text), lambda text: text.replace(" ", "\r\n")]
)
def test_case_normal_form_and_line_ends_change_nothing(tagger, text, transform):
    variant = transform(text)
    assert describe_extraction(variant, tagger.extract(variant)) == describe_extraction(text, tagger.extract(text))


@settings(max_examples=150, deadline=None, derandomize=True)
@given(TEXTS)
def test_any_text_gives_valid_spans_and_a_unit_vector(tagger, text):
    extraction = tagger.extract(text)
    spans = [(item.start, item.end) for item in (*extraction.entities, *extraction.passages)]
    for start, end in spans + [span for step in extraction.steps for span in step.spans]:
        assert 0 <= start < end <= len(text)
        assert text[start:end] == text[start:end].strip()
    assert all(link.cause != link.effect < len(extraction.steps) > link.cause for link in extraction.links)
    vector = tagger.embed(text)
    assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-5)
    assert vector.astype(EMBEDDING_DTYPE).tobytes() == extraction.embedding


def test_spans_cover_whole_words(tagger):
    text = "The subassembler overtorqued the flangeguard of the hydrocyclone and degloved his forefinger."
    entities = tagger.extract(text).entities
    assert entities
    for entity in entities:
        assert set(text[entity.start : entity.end].split()) <= set(text[:-1].split())


def test_threads_and_order_change_nothing(tagger):
    texts = [FALL, JAPANESE, ITALIAN, FALL * 12] * 3
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(tagger.extract, texts)) == [tagger.extract(text) for text in texts[::-1]][::-1]


def test_embedding_is_cross_lingual(tagger):
    query = tagger.embed("A worker fell from a ladder.")
    assert query.dtype == np.float32
    for translation in ("Un operaio è caduto da una scala.", "作業員がはしごから墜落した。", "工人从梯子上坠落。"):
        assert query @ tagger.embed(translation) > query @ tagger.embed("Ammonia leaked from a valve.") + 0.2


def test_text_over_the_limit_is_refused(tagger):
    with pytest.raises(SafetyKgError, match="1,000,001 characters"):
        tagger.extract("a" * (MAX_TEXT_LENGTH + 1))


def test_shipped_model_matches_the_ontology_its_digest_and_its_size_limit(model_directory):
    config = read_config()
    assert set(config.concepts) == set(load_ontology().step_concept_ids)
    assert set(config.entity_types) == set(load_ontology().entity_types)
    write_config(config, model_directory)
    assert get_model_version(model_directory) == get_model_version()
    assert sum(path.stat().st_size for path in SHIPPED_MODEL_DIRECTORY.iterdir()) <= 30_000_000


def test_version_changes_with_thresholds(model_directory):
    config = json.loads((model_directory / CONFIG_FILE).read_text())
    config["calibration"]["link_threshold"] += 0.1
    (model_directory / CONFIG_FILE).write_text(json.dumps(config))
    assert get_model_version(model_directory) != get_model_version()


def test_damaged_or_missing_model_is_a_user_error(model_directory):
    (model_directory / ENCODER_FILE).write_bytes(b"truncated")
    with pytest.raises(SafetyKgError, match="Cannot load the model"):
        Tagger(model_directory)
    with pytest.raises(SafetyKgError, match=r"has no config\.json"):
        Tagger(model_directory / "missing")


def test_imports_are_lazy_and_no_telemetry_file_appears(tmp_path):
    program = (
        "import sys; from extractors.tagger import Tagger, get_model_version; get_model_version();"
        "assert 'onnxruntime' not in sys.modules; Tagger().extract('He fell.'); assert 'torch' not in sys.modules"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    subprocess.run([sys.executable, "-c", program], env=environment | {"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []
