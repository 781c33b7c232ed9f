"""The words and terms of a source, and the terms of a graph, as answers."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from extractors.language import detect_language
from extractors.segmentation.matching import TermMatcher
from extractors.segmentation.methods import DEFAULT_METHOD, Method
from extractors.segmentation.segmenter import segment_texts
from extractors.segmentation.terms import MIN_REPORT_COUNT, discover_terms
from kg.answers.answer import Answer, build_answer, format_count
from kg.building import read_sources
from kg.discovery import load_discovery, update_discovery
from kg.readers import ReadOptions
from kg.sources import Source
from kg.store import Store
from kg.summaries import describe_read
from kg.workspace import Workspace


class SegmentRow(Struct, frozen=True):
    """`terms` holds the recurring long terms of the source that this report contains, in text order."""

    id: str
    words: list[str]
    terms: list[str]


class DiscoveredTermRow(Struct, frozen=True):
    """`report_count` is the number of reports in `language` that contain `text`."""

    text: str
    language: str
    report_count: int


def segment_reports(reports: Sequence[tuple[str, str]], method: Method = DEFAULT_METHOD) -> list[SegmentRow]:
    """Segment (id, text) pairs, which together supply the statistics."""
    texts = [text for _, text in reports]
    languages = list(map(detect_language, texts))
    segmentations = segment_texts(texts, languages, method)
    matcher = TermMatcher(discover_terms(texts, languages, segmentations))
    return [
        SegmentRow(report_id, segmentation.words, matcher.find_terms(text, language))
        for (report_id, text), language, segmentation in zip(reports, languages, segmentations, strict=True)
    ]


def segment_source(workspace: Workspace, source: Source, options: ReadOptions, method: Method) -> Answer[SegmentRow]:
    ((result, _),) = read_sources(workspace, [source], options)
    rows = segment_reports([(report.source_id, report.text) for report in result.reports], method)
    title = f"Words of {result.summary.source} (method: {method})"
    return build_answer(title, SegmentRow, rows, list(describe_read(result.summary)))


def rediscover_terms(workspace: Workspace) -> Answer[DiscoveredTermRow]:
    """Recompute the graph's discovered terms, and list them, commonest first."""

    def update_terms(store: Store) -> Counter[tuple[str, str]]:
        model = workspace.get_models(store).get_version()
        update_discovery(store, model, force=True)
        matcher = TermMatcher(load_discovery(store).terms)
        return Counter(
            (text, document.extraction.language)
            for document in store.iterate_documents(model)
            for text in matcher.find_terms(document.report.text, document.extraction.language)
        )

    # Without this check, an update would create an empty graph.
    with workspace.open_store() as store:
        workspace.get_manifest(store)
    counts = sorted(workspace.update(update_terms).items(), key=lambda item: (-item[1], item[0]))
    rows = [DiscoveredTermRow(text, language, count) for (text, language), count in counts]
    note = f"A term must recur in {MIN_REPORT_COUNT} Chinese or Japanese reports."
    return build_answer(format_count(len(rows), "discovered term"), DiscoveredTermRow, rows, [note])
