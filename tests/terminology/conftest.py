import shutil

import pytest

import kg

# Fictitious reports. Their entities are fixed here, so that no test depends on what the model tags.
REPORTS = {
    "1": ("North", "The forklift hit the zorbler near the truck.", ["forklift", "zorbler", "truck"]),
    "2": ("North", "The operator cleaned the zorbler and the FLT.", ["zorbler", "FLT"]),
    "3": ("South", "The zorblers were jammed, so he used a ladder.", ["zorblers", "ladder"]),
    "4": ("South", "Il muletto ha urtato la scala.", ["muletto"]),
    "5": ("South", "He opened P-101 and then P-102 with the quaxer.", ["P-101", "P-102", "quaxer"]),
    "6": ("North", "Quillfeather left the =snarf by the zorbler.", ["Quillfeather", "=snarf", "zorbler"]),
}


@pytest.fixture(scope="session")
def term_directory(tmp_path_factory):
    import pandas as pd
    from msgspec.structs import replace

    from extractors.extraction import Entity

    graph = kg.open_graph(tmp_path_factory.mktemp("terms") / "graph")
    rows = [(report_id, site, text) for report_id, (site, text, _) in REPORTS.items()]
    graph.add_reports(pd.DataFrame(rows, columns=["id", "Site", "text"]), text="text", id="id")

    def replace_entities(store):
        model = graph.workspace.get_manifest(store).model
        for document in list(store.iterate_documents(model)):
            _, text, terms = REPORTS[document.id]
            entities = tuple(Entity(text.index(t), text.index(t) + len(t), "Equipment", 1.0) for t in terms)
            store.add_extractions(model, [(text, replace(document.extraction, entities=entities))])

    graph.workspace.update(replace_entities)
    return graph.workspace.directory


@pytest.fixture
def term_graph(term_directory, tmp_path):
    return kg.open_graph(shutil.copytree(term_directory, tmp_path / "graph"))


@pytest.fixture
def find_ids(term_graph):
    return lambda name: sorted(term_graph.list_reports(with_=[name])["id"])
