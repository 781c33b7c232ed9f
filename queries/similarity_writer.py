"""Building the similarity index from the projection's Arrow tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import batched, chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ontology import Ontology
from queries.keys import sort_distinct
from queries.sequences import POSITION_BITS
from queries.similarity_features import (
    HASH_BITS,
    Block,
    Integers,
    describe_words,
    hash_link,
    hash_step,
    hash_term,
    hash_wording,
    is_occurrence,
)
from queries.similarity_index import compute_idf, expand_ranges, get_array_path

# A posting is one int64: a feature, then the row of a report that has it.
ROW_BITS = 27
CHUNK_SIZE = 2000
# Shrinks the mean embedding towards zero, so that centring does not erase what a few reports have in common.
MEAN_PSEUDOCOUNT = 10


def write_index(directory: Path, tables: Mapping[str, pa.Table], words: Iterable[str], ontology: Ontology) -> None:
    """`words` has the `join_words` form of each row of the Report table, which is in order of key."""
    reports = tables["Report"]
    keys = reports["key"].to_numpy()
    postings = np.concatenate([*_list_concept_postings(tables, keys, ontology), *_list_word_postings(words)])
    postings.sort()
    id_ranks = np.empty(len(keys), np.int32)
    id_ranks[pc.sort_indices(reports["id"]).to_numpy()] = np.arange(len(keys))
    arrays = {
        "keys": keys,
        "id_ranks": id_ranks,
        **_build_feature_arrays(postings, len(keys)),
        **_build_embedding_arrays(reports["embedding"]),
    }
    for name, array in arrays.items():
        np.save(get_array_path(directory, name), array)


def _list_word_postings(words: Iterable[str]) -> Iterator[Integers]:
    for chunk_index, texts in enumerate(batched(words, CHUNK_SIZE, strict=False)):
        lists = pc.split_pattern(pa.array([text.strip() for text in texts], pa.large_string()), " ")
        tokens = lists.flatten().dictionary_encode()
        rows = pc.list_parent_indices(lists).to_numpy() + chunk_index * CHUNK_SIZE
        descriptions = describe_words(tokens.dictionary.to_pylist())
        features, indexes, _ = hash_wording(descriptions.take(tokens.indices.to_numpy(), 1), rows)
        yield sort_distinct(features << ROW_BITS | rows[indexes])


def _expand_postings(names: pa.ChunkedArray, rows: Integers, hash_name: Callable[[str], Sequence[int]]) -> Integers:
    """Return the distinct postings of the features that `hash_name` gives each of `names`."""
    encoded = names.combine_chunks().dictionary_encode()
    feature_lists = list(map(hash_name, encoded.dictionary.to_pylist()))
    offsets = np.cumsum([0, *map(len, feature_lists)])
    indexes, lengths = expand_ranges(offsets, encoded.indices.to_numpy())
    features = np.fromiter(chain.from_iterable(feature_lists), np.int64)[indexes]
    return sort_distinct(features << ROW_BITS | rows.repeat(lengths))


def _list_concept_postings(tables: Mapping[str, pa.Table], keys: Integers, ontology: Ontology) -> Iterator[Integers]:
    def find_rows(ids: pa.ChunkedArray, shift: int = POSITION_BITS) -> Integers:
        return np.asarray(keys.searchsorted(ids.to_numpy() >> shift))

    steps, links, denotations = tables["Step"], tables["CAUSES"], tables["DENOTES"]
    yield _expand_postings(steps["concept"], find_rows(steps["key"]), partial(hash_step, ontology))

    step_ids = steps["key"].to_numpy()
    ends = [steps["concept"].take(step_ids.searchsorted(links[name].to_numpy())) for name in ("source", "target")]
    pairs = pc.binary_join_element_wise(*ends, pa.scalar(">", pa.large_string()))
    yield _expand_postings(pairs, find_rows(links["source"]), lambda pair: [hash_link(*pair.split(">"))])

    # An occurrence counts only inside a step (INVOLVES, from a step id); other terms anywhere (MENTIONS, from a key).
    occurrence_ids = pa.array([concept_id for concept_id in ontology.concepts if is_occurrence(ontology, concept_id)])
    needs_step = pc.is_in(denotations["target"], occurrence_ids)
    for name, mask, shift in (("MENTIONS", pc.invert(needs_step), 0), ("INVOLVES", needs_step, POSITION_BITS)):
        terms, edges = denotations.filter(mask), tables[name]
        indexes = pc.index_in(edges["target"], terms["source"])
        rows = find_rows(edges["source"].filter(indexes.is_valid()), shift)
        yield _expand_postings(terms["target"].take(indexes.drop_null()), rows, partial(hash_term, ontology))


def _build_feature_arrays(postings: Integers, report_count: int) -> dict[str, np.ndarray]:
    """Index the sorted, distinct `postings` by feature and by report."""
    rows = (postings & ((1 << ROW_BITS) - 1)).astype(np.int32)
    postings >>= ROW_BITS
    is_first = np.ones(len(postings), bool)
    np.not_equal(postings[1:], postings[:-1], out=is_first[1:])
    feature_offsets = np.append(np.flatnonzero(is_first), len(postings))
    features, frequencies = postings[is_first], np.diff(feature_offsets)

    squared_idf = compute_idf(frequencies, report_count) ** 2
    squared_norms = np.zeros((len(Block), report_count))
    for block in Block:
        first, last = (features >> HASH_BITS).searchsorted([block, block + 1])
        weights = squared_idf[first:last].repeat(frequencies[first:last])
        start, stop = feature_offsets[[first, last]].tolist()
        squared_norms[block] = np.bincount(rows[start:stop], weights, report_count)

    # The array is reused, as it is the largest: each element becomes a row, then the index of a feature.
    postings[:] = rows
    postings <<= HASH_BITS
    postings |= np.arange(len(features), dtype=np.int32).repeat(frequencies)
    postings.sort()
    return {
        "features": features,
        "feature_offsets": feature_offsets,
        "feature_rows": rows,
        "row_offsets": postings.searchsorted(np.arange(report_count + 1) << HASH_BITS),
        "row_features": postings.astype(np.int32),
        "block_norms": np.sqrt(squared_norms).clip(1),
    }


def _build_embedding_arrays(column: pa.ChunkedArray) -> dict[str, np.ndarray]:
    dimension = column.type.list_size
    chunks = [chunk.flatten().to_numpy().reshape(-1, dimension) for chunk in column.chunks if len(chunk)]
    chunks = chunks or [np.empty((0, dimension), np.float32)]
    # The values are float16, so their float64 sum is exact whatever the order of the rows.
    mean = np.sum([chunk.sum(0, np.float64) for chunk in chunks], 0) / (len(column) + MEAN_PSEUDOCOUNT)
    return {
        "embeddings": np.concatenate(chunks, dtype=np.float16),
        "mean_embedding": mean,
        "centred_norms": np.concatenate([np.linalg.norm(chunk - mean.astype(np.float32), axis=1) for chunk in chunks]),
    }
