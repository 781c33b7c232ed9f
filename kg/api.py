"""The public Python API: the only layer that makes DataFrames."""

import datetime
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Unpack

import msgspec

from extractors.segmentation.methods import DEFAULT_METHOD, Method
from kg import building, correcting, embedding
from kg.answers import briefing, causes, next_steps, overview, reports, similar, terms
from kg.answers.answer import Answer
from kg.answers.briefing_rows import Briefing
from kg.answers.filters import Filters
from kg.defaults import CYPHER_ROW_LIMIT, CYPHER_TIMEOUT_SECONDS, DEFAULT_DIRECTORY
from kg.progress import Progress, ignore_progress
from kg.snapshot import Snapshot
from kg.sources import build_read_options
from kg.terminology import TermEdit, decisions, drafts, glossaries, map_drawing, review, review_files, term_map
from kg.workspace import EngineName, Workspace
from queries.sequence_model import ModelName

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from kg.engines.neo4j_sync import SyncSummary
    from kg.view.page import GraphView

type PathLike = str | os.PathLike[str]


def open_graph(
    directory: PathLike = DEFAULT_DIRECTORY, *, engine: EngineName = "embedded", progress: Progress = ignore_progress
) -> SafetyGraph:
    """Open the graph in `directory`; the first `add_reports` creates it.

    Args:
        directory: The graph directory.
        engine: Where questions run: "embedded", or "neo4j" after a `sync`.
        progress: Called during long operations with a stage name, the units done and the units in all.
    """
    return SafetyGraph(Workspace(Path(directory), engine, progress))


def to_dataframe(answer: Answer[Any]) -> pd.DataFrame:
    """Return the rows of `answer`, with its title and notes in `attrs`."""
    import pandas as pd

    rows = msgspec.to_builtins(answer.rows, builtin_types=[datetime.date])
    frame = pd.DataFrame(rows, columns=list(answer.columns))
    frame.attrs = {"title": answer.title, "notes": answer.notes}
    return frame


class SafetyGraph:
    """A graph directory. Every call sees the latest build, whichever process made it.

    The questions take the keywords of `Filters`, and return DataFrames whose `attrs` hold a `title` and `notes`.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def add_reports(
        self,
        sources: PathLike | pd.DataFrame | Iterable[PathLike | pd.DataFrame],
        *,
        embedding_model: PathLike | None = None,
        scheduler: str | None = None,
        **options: Any,
    ) -> building.BuildSummary:
        """Add or update reports from files, directories or DataFrames.

        Args:
            sources: One source or several.
            embedding_model: A sentence-transformers hub name or directory, or "built-in"; the graph remembers it.
            scheduler: The address of a Dask scheduler to extract on.
            **options: `text`, `id`, `date`, `sheet`, `encoding`, `date_order`, `source` and `exclude`, as in
                `kg build`.
        """
        import pandas as pd

        items = [sources] if isinstance(sources, str | os.PathLike | pd.DataFrame) else list(sources)
        paths_and_frames = [item if isinstance(item, pd.DataFrame) else Path(item).expanduser() for item in items]
        return building.add_reports(
            self.workspace,
            paths_and_frames,
            build_read_options(options),
            embedding_model=None if embedding_model is None else os.fspath(embedding_model),
            scheduler=scheduler,
        )

    def tune_embedding(self, model: PathLike | None = None, *, epochs: int = 1) -> None:
        """Tune a sentence-transformers `model`, by default the graph's, on the reports by SimCSE, and switch to it."""
        embedding.tune_embedding(self.workspace, None if model is None else os.fspath(model), epochs)

    def remove_reports(self, report_ids: str | Iterable[str]) -> int:
        """Erase reports from every file in the graph directory, and return how many."""
        ids = [report_ids] if isinstance(report_ids, str) else [str(report_id) for report_id in report_ids]
        return building.remove_reports(self.workspace, ids)

    def segment_reports(
        self, source: PathLike | pd.DataFrame, *, method: Method = DEFAULT_METHOD, **options: Any
    ) -> pd.DataFrame:
        """Return the `words` and `terms` of each report in `source`, read as by `add_reports`; no graph is needed."""
        from kg.segmentation import segment_source

        path_or_frame = Path(source).expanduser() if isinstance(source, str | os.PathLike) else source
        return to_dataframe(segment_source(self.workspace, path_or_frame, build_read_options(options), method))

    def discover_terms(self) -> pd.DataFrame:
        """Find the long terms of the Chinese and Japanese reports again, and list them."""
        from kg.segmentation import rediscover_terms

        return to_dataframe(rediscover_terms(self.workspace))

    def get_stats(self) -> overview.Stats:
        """Return the numbers of reports, steps, terms and links, the date range and the category fields."""
        with self.workspace.read() as snapshot:
            return overview.get_stats(snapshot)

    def get_report(self, report_id: str) -> reports.ReportDetail:
        """Return one report with its numbered steps and its entities."""
        with self.workspace.read() as snapshot:
            return reports.get_report(snapshot, report_id)

    def list_reports(self, *, limit: int | None = None, **selector: Unpack[reports.ReportSelector]) -> pd.DataFrame:
        """List reports, newest first; `sequence`, `chain`, or `cause` and `effect` select those behind a row."""
        return self._ask(reports.list_reports, limit=limit, **selector)

    def predict_next_steps(
        self,
        history: Sequence[str],
        *,
        phase: str | None = None,
        eventually: bool = False,
        model: ModelName = "history",
        limit: int | None = next_steps.DEFAULT_LIMIT,
        **filters: Unpack[Filters],
    ) -> pd.DataFrame:
        """Rank what followed the consecutive steps `history`: the next step, that of one `phase`, or any later."""
        return self._ask(
            next_steps.predict_next_steps,
            history,
            phase=phase,
            eventually=eventually,
            model=model,
            limit=limit,
            **filters,
        )

    def order_steps(
        self, concepts: Sequence[str], *, model: ModelName = "history", **filters: Unpack[Filters]
    ) -> list[str]:
        """Return the ids of the step `concepts` in their likeliest order."""
        with self.workspace.read() as snapshot:
            return next_steps.order_steps(snapshot, concepts, model=model, **filters).rows[0].order

    def find_causes(
        self,
        concepts: Sequence[str],
        *,
        groups: bool = False,
        chains: bool = False,
        by: str | None = None,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> pd.DataFrame:
        """Count the stated causes of any of `concepts`, their `groups` or `chains`, or compare them `by` a field."""
        return self._ask(causes.answer_causes, concepts, groups=groups, chains=chains, by=by, limit=limit, **filters)

    def find_similar_reports(
        self,
        text: str | None = None,
        *,
        report: str | None = None,
        limit: int | None = similar.DEFAULT_LIMIT,
        **filters: Unpack[Filters],
    ) -> pd.DataFrame:
        """Rank the reports that are similar to `text`, or to the stored `report`."""
        return self._ask(similar.find_similar_reports, text, report=report, limit=limit, **filters)

    def find_all_neighbours(
        self, *, limit: int | None = similar.DEFAULT_NEIGHBOUR_COUNT, **filters: Unpack[Filters]
    ) -> pd.DataFrame:
        """List the most similar reports of every report."""
        return self._ask(similar.find_all_neighbours, limit=limit, **filters)

    def create_briefing(self, text: str, *, limit: int = briefing.ROW_COUNT, **filters: Unpack[Filters]) -> Briefing:
        """Summarise the reports close to the task `text` for a crew, worst outcomes first."""
        with self.workspace.read() as snapshot:
            return briefing.create_briefing(snapshot, text, limit=limit, **filters)

    def run_cypher(
        self,
        query: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        embed: Mapping[str, str] | None = None,
        limit: int | None = CYPHER_ROW_LIMIT,
        timeout: float = CYPHER_TIMEOUT_SECONDS,
    ) -> pd.DataFrame:
        """Run a read-only query; `embed` binds parameters to texts' embeddings. Rows past `limit` give a warning."""
        from kg.cypher.runner import run_cypher

        answer = run_cypher(self.workspace, query, parameters, embed=embed, limit=limit, timeout=timeout)
        for note in answer.notes:
            warnings.warn(note, stacklevel=2)
        return to_dataframe(answer)

    def sync(self, *, replace: bool = False) -> SyncSummary:
        """Send what changed to the Neo4j server at NEO4J_URI; `replace` overwrites another safety-kg graph."""
        from kg.engines.neo4j_sync import sync_graph

        return sync_graph(self.workspace, replace=replace)

    def export(self, path: PathLike) -> None:
        """Write the graph as Turtle (.ttl) or GraphML (.graphml)."""
        from kg.exports.files import export_graph

        export_graph(self.workspace, Path(path).expanduser())

    def draw_graph(
        self,
        *,
        center: str | None = None,
        report: str | None = None,
        text: bool = True,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> GraphView:
        """Draw concepts by phase, a bow tie around `center`, or one `report`; `text=False` leaves out the quotes."""
        from kg.answers.diagram import build_diagram
        from kg.view.page import render_view

        with self.workspace.read() as snapshot:
            return render_view(build_diagram(snapshot, center=center, report=report, text=text, limit=limit, **filters))

    def to_networkx(self) -> nx.MultiDiGraph[str]:
        """Return the whole graph; nodes have a `node_type` and edges an `edge_type`."""
        from kg.exports.elements import build_networkx_graph

        return build_networkx_graph(self.workspace)

    def correct_reports(self, edits: Sequence[correcting.Edit]) -> list[int]:
        """Apply `edits` together, and return the ids of the corrections."""
        return correcting.correct_reports(self.workspace, edits)

    def undo_corrections(self, correction_ids: Sequence[int]) -> None:
        """Delete corrections by id."""
        correcting.correct_reports(self.workspace, [], correction_ids)

    def list_corrections(self, report_id: str | None = None) -> pd.DataFrame:
        """List the corrections of one report, or of all."""
        return self._ask(correcting.list_corrections, report_id)

    def train_model(self, path: PathLike | None = None) -> pd.DataFrame:
        """Adapt the tagger to the labelled file `path`, or to the corrections, and return its held-back scores."""
        from kg.training import train_model

        return to_dataframe(train_model(self.workspace, Path(path) if path else None))

    def evaluate_model(self, path: PathLike | None = None) -> pd.DataFrame:
        """Score the graph's tagger beside the shipped one, on the labelled reports that it was not trained on."""
        from kg.training import evaluate_model

        return to_dataframe(evaluate_model(self.workspace, Path(path) if path else None))

    def count_terms(
        self,
        *,
        type: str | None = None,
        broad: bool = False,
        limit: int | None = terms.DEFAULT_LIMIT,
        **filters: Unpack[Filters],
    ) -> pd.DataFrame:
        """Rank the concepts that reports name, with their variants; `broad` adds those named through narrower ones."""
        return self._ask(terms.count_terms, type=type, broad=broad, limit=limit, **filters)

    def link_terms(
        self, texts: str | Sequence[str], *, type: str | None = None, language: str | None = None
    ) -> pd.DataFrame:
        """Return the concept that each of `texts` denotes. This needs no graph."""
        return to_dataframe(terms.link_terms(self.workspace.load_vocabulary(), texts, type=type, language=language))

    def review_terms(
        self,
        output: PathLike | None = None,
        *,
        type: str | None = None,
        limit: int | None = review.DEFAULT_LIMIT,
        **filters: Unpack[Filters],
    ) -> pd.DataFrame:
        """Rank unlinked terms and likely synonyms; `output` is a new CSV file to fill in for `apply_review`."""
        with self.workspace.read() as snapshot:
            answer = review.review_terms(snapshot, type=type, limit=limit, **filters)
        if output:
            review_files.write_review_file(Path(output).expanduser(), answer)
        return to_dataframe(answer)

    def decide_terms(self, edits: Sequence[TermEdit]) -> pd.DataFrame:
        """Apply the edits of `kg.terminology` together, or none of them, and return the new decisions."""
        return to_dataframe(decisions.decide_terms(self.workspace, edits))

    def apply_review(self, path: PathLike, *, encoding: str | None = None) -> pd.DataFrame:
        """Apply the decisions in a review file together, or none of them, and return them."""
        return to_dataframe(review_files.apply_review_file(self.workspace, Path(path).expanduser(), encoding))

    def list_decisions(self) -> pd.DataFrame:
        """List the decisions on the vocabulary."""
        return to_dataframe(decisions.list_decisions(self.workspace))

    def import_glossary(
        self, path: PathLike, *, broader: str | None = None, encoding: str | None = None
    ) -> pd.DataFrame:
        """Import a CSV or SKOS glossary; `broader` is the parent of new concepts that have none."""
        file = Path(path).expanduser()
        return to_dataframe(glossaries.import_glossary(self.workspace, file, broader=broader, encoding=encoding))

    def export_glossary(self, path: PathLike) -> None:
        """Write the vocabulary as CSV (.csv) or SKOS (.ttl)."""
        glossaries.export_glossary(self.workspace, Path(path).expanduser())

    def map_terms(
        self, output: PathLike | None = None, *, type: str | None = None, language: str | None = None
    ) -> pd.DataFrame:
        """Return the frequent terms with their neighbours; `output` is an HTML file to draw them in."""
        with self.workspace.read() as snapshot:
            answer = term_map.map_terms(snapshot, type=type, language=language)
        if output:
            map_drawing.write_map_page(Path(output).expanduser(), answer)
        return to_dataframe(answer)

    def check_draft(self, text: str, *, language: str | None = None) -> pd.DataFrame:
        """Suggest standard terms for a draft, and say what it leaves out. This needs no graph."""
        return to_dataframe(drafts.check_draft(self.workspace, text, language=language))

    def _ask[**P](
        self, question: Callable[Concatenate[Snapshot, P], Answer[Any]], /, *args: P.args, **kwargs: P.kwargs
    ) -> pd.DataFrame:
        with self.workspace.read() as snapshot:
            answer = question(snapshot, *args, **kwargs)
        return to_dataframe(answer)
