from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

from extractors.model_files import SHIPPED_MODEL_DIRECTORY
from extractors.tagger import Tagger, get_model_version
from ontology.errors import SafetyKgError

torch = pytest.importorskip("torch")
torch.set_num_threads(1)

from extractors.training.adaptation import adapt_model  # noqa: E402
from extractors.training.batches import IGNORE_INDEX, build_batches, list_pieces  # noqa: E402
from extractors.training.calibration import fit_confidence  # noqa: E402
from extractors.training.distillation import fit_feature_projection, label_batch  # noqa: E402
from extractors.training.export import export_model, load_network, load_tokenizer  # noqa: E402
from extractors.training.optimization import FEATURE_SCALE, Schedule  # noqa: E402
from extractors.training.pruning import prune_gradually, prune_network  # noqa: E402

TEXT = "The rigger fell from the platform and broke his hip."
JARGON = {"text": "Code zebra on line 4.", "steps": [{"concept": "leak", "spans": [[0, 20]]}], "links": []}


@pytest.fixture(scope="module")
def network():
    return load_network().eval()


@pytest.fixture(scope="module")
def tokenizer():
    return load_tokenizer()


def test_dequantised_weights_export_to_the_same_extractions(network, tokenizer, tmp_path):
    export_model(network, tokenizer, tmp_path)
    expected, actual = Tagger().extract(TEXT), Tagger(tmp_path).extract(TEXT)
    assert [(step.concept, step.spans) for step in actual.steps] == [
        (step.concept, step.spans) for step in expected.steps
    ]
    assert Tagger(tmp_path).embed(TEXT) @ Tagger().embed(TEXT) > 0.999


@pytest.mark.parametrize("text", [TEXT, "The meeting took place in the office. " * 70 + TEXT])
def test_torch_and_onnx_agree(network, tokenizer, text):
    (batch,) = build_batches([{"text": text}], tokenizer, None, 1000, Random(0))
    targets = label_batch(network, batch, list_pieces(tokenizer), with_features=False)
    concepts = [network.config.concepts[index] for index in targets["concepts"][0].argmax(-1)]
    assert concepts[-2:] == [step.concept for step in Tagger().extract(text).steps][-2:]
    assert network(batch["token_ids"]).embedding[0].detach().numpy() @ Tagger().embed(text) > 0.99


def test_absent_fields_are_masked_and_filled_by_the_teacher(network, tokenizer):
    report = {"text": TEXT, "steps": [{"concept": "fracture", "spans": [[38, 51]]}]}
    (batch,) = build_batches([report], tokenizer, network.config, 1000, Random(0))
    assert (batch["tags"][..., :-1] == IGNORE_INDEX).all()
    assert (batch["passages"] == IGNORE_INDEX).all()
    tags = label_batch(network, batch, list_pieces(tokenizer), with_features=False)["tags"].argmax(-1)
    assert tags[..., :-1].any()
    assert tags[..., -1].tolist() == batch["tags"][..., -1].tolist()


def test_pruning_removes_the_units_that_have_no_effect(tokenizer):
    network = load_network().eval()
    architecture = network.config.architecture
    for layer in network.encoder.layers:
        layer.attention_output.weight.data[:, : architecture.head_size] = 0
        layer.feed_forward_output.weight.data[:, :64] = 0
    batches = build_batches([JARGON], tokenizer, network.config, 1000, Random(0))
    pruned = prune_network(network, architecture.head_count - 1, architecture.feed_forward_size - 64, batches).eval()
    assert torch.allclose(pruned(batches[0]["token_ids"]).tags, network(batches[0]["token_ids"]).tags, atol=1e-2)


def test_gradual_pruning_ends_at_the_shipped_shape(network, tokenizer):
    architecture = replace(network.config.architecture, head_count=6, feed_forward_size=704)
    larger = type(network)(replace(network.config, architecture=architecture))
    batches = build_batches([JARGON], tokenizer, network.config, 1000, Random(0))
    pruned = prune_gradually(larger, batches, Schedule(1e-4, 1e-4, 0, epoch_count=1))
    assert pruned.config.architecture == network.config.architecture


def test_feature_targets_are_centred_and_of_unit_variance(tokenizer):
    teacher = load_network().eval()
    (batch,) = build_batches([{"text": f"{TEXT} {JARGON['text']} " * 8}], tokenizer, None, 1000, Random(0))
    fit_feature_projection(teacher, [batch])
    features = label_batch(teacher, batch, list_pieces(tokenizer), with_features=True)["features"][0] / FEATURE_SCALE
    assert features.mean(0).abs().max() < 0.1
    assert features.var(0).mean() == pytest.approx(1, abs=0.1)


def test_calibration_recovers_the_true_rates():
    rng = np.random.default_rng(0)
    rates = rng.uniform(0.02, 0.98, 5000)
    overconfident = rates**2 / (rates**2 + (1 - rates) ** 2)
    is_right = rng.random(5000) < rates
    coefficients, threshold = fit_confidence(
        int(is_right.sum()), list(zip(overconfident.tolist(), is_right.tolist(), strict=True))
    )
    assert coefficients == pytest.approx((0.5, 0), abs=0.07)
    assert 0.3 < threshold < 0.5


def test_adaptation_learns_a_site_term_and_keeps_the_rest(tmp_path):
    adapt_model([JARGON], tmp_path / "model", epoch_count=14)
    before, after = Tagger(), Tagger(tmp_path / "model")
    assert "leak" not in [step.concept for step in before.extract(JARGON["text"]).steps]
    assert [step.concept for step in after.extract(JARGON["text"]).steps] == ["leak"]
    assert [step.concept for step in after.extract(TEXT).steps] == ["fall_to_lower_level", "fracture"]
    assert after.embed(TEXT) @ before.embed(TEXT) > 0.9
    assert get_model_version(tmp_path / "model") != get_model_version()


@pytest.mark.parametrize(
    ("reports", "message"),
    [
        ([], "no labelled reports"),
        ([{"text": "He fell."}], "none of the fields"),
        ([{"steps": []}], "text"),
        ([JARGON, JARGON | {"steps": [{"concept": "lek", "spans": [[0, 4]]}]}], "report 2 .* no step concept 'lek'"),
        ([JARGON | {"entities": [[0, 99, "Gas"]]}], r"span \[0, 99\]"),
        ([JARGON | {"entities": [[0, 4, "Animal"]]}], "no entity type 'Animal'"),
        ([JARGON | {"links": [[0, 1]]}], r"link \[0, 1\]"),
    ],
)
def test_invalid_labels_are_refused_before_anything_is_written(tmp_path, reports, message):
    with pytest.raises(SafetyKgError, match=message):
        adapt_model(reports, tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_the_initial_model_is_never_overwritten():
    with pytest.raises(SafetyKgError, match="another output directory"):
        adapt_model([JARGON], SHIPPED_MODEL_DIRECTORY)
