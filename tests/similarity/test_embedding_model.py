import shutil
import socket
import sys

import numpy as np
import pandas as pd
import pytest

import kg
from extractors.embedder import load_model
from extractors.extraction import EMBEDDING_DTYPE
from tests.support import skip_unless_ci

MODEL_NAME = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = {
    "fall": "The roofer fell from a ladder and broke his leg.",
    "leak": "Ammonia leaked from a corroded pipe.",
    "press": "The operator's hand was caught in the press.",
}


@pytest.fixture(scope="module")
def model():
    try:
        return load_model(MODEL_NAME, allow_download=True)
    except kg.SafetyKgError as error:
        return skip_unless_ci(str(error))


def get_embedding(graph, report_id):
    with graph.workspace.read() as snapshot:
        return np.frombuffer(snapshot.find_document(report_id).extraction.embedding, EMBEDDING_DTYPE).astype(float)


def list_model_directories(graph):
    return list(graph.workspace.directory.glob("embedder-*"))


def test_model_is_remembered_works_offline_and_can_be_dropped(build_graph, model, tmp_path, monkeypatch):
    built_in_embedding = get_embedding(build_graph(TEXTS), "leak")
    build_graph(TEXTS, embedding_model=MODEL_NAME)

    addresses = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments, **_: addresses.append(arguments) or [])
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: addresses.append(address))
    graph = kg.open_graph(shutil.move(tmp_path / "graph", tmp_path / "moved"))
    graph.add_reports(pd.DataFrame({"id": ["ice"], "text": ["Slipped on ice."]}), id="id", text="text", source="more")
    assert get_embedding(graph, "ice") == pytest.approx(model.encode("Slipped on ice."), abs=1e-3)
    assert graph.find_similar_reports("ammonia leak")["id"][0] == "leak"
    assert addresses == []

    build_graph(TEXTS, "moved", embedding_model="built-in")
    assert get_embedding(graph, "leak").tolist() == built_in_embedding.tolist()
    assert list_model_directories(graph) == []


def test_directory_of_another_dimension_reads_long_text_to_its_end(build_graph, model, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense

    SentenceTransformer(modules=[*model, Dense(384, 48, bias=False)]).save(tmp_path / "model", create_model_card=False)
    routine = "The crew checked the next item. " * 50
    texts = {name: routine + text for name, text in TEXTS.items()}
    graph = build_graph(texts, embedding_model=tmp_path / "model")
    shutil.rmtree(tmp_path / "model")
    assert len(get_embedding(graph, "leak")) == 48
    assert get_embedding(graph, "leak") @ get_embedding(graph, "fall") < 0.99
    assert graph.find_similar_reports("ammonia leak")["id"][0] == "leak"


def test_tuning_changes_the_embeddings(build_graph, model):
    graph = build_graph(TEXTS)
    graph.tune_embedding(MODEL_NAME, epochs=2)
    assert 0.8 < get_embedding(graph, "leak") @ model.encode(TEXTS["leak"]) < 0.9995
    assert len(list_model_directories(graph)) == 1
    assert graph.find_similar_reports("ammonia leak")["id"][0] == "leak"


def test_bad_model_changes_nothing(build_graph, model, tmp_path):
    graph = build_graph(TEXTS)
    (tmp_path / "empty").mkdir()
    with pytest.raises(kg.SafetyKgError, match="Cannot load the embedding model"):
        build_graph({"ice": "Slipped on ice."}, embedding_model=tmp_path / "empty")
    with pytest.raises(kg.SafetyKgError, match="--model"):
        graph.tune_embedding()
    assert graph.get_stats().report_count == len(TEXTS)


def test_missing_extra_is_named(build_graph, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(kg.SafetyKgError, match="extra 'embeddings'"):
        build_graph(TEXTS, embedding_model=MODEL_NAME)
