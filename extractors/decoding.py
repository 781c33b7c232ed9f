"""Turn the network's probabilities into spans, steps and links."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from extractors.extraction import Link, Span, Step
from extractors.tokens import Floats, Integers

OUTSIDE, BEGIN, INSIDE, LAST, UNIT = range(5)
TAG_COUNT = 5
CAUSES, PRECEDES, SAME_STEP = range(3)
RELATION_COUNT = 3
# A token that is this surely outside every span is left out of the Viterbi search.
OUTSIDE_LOG_PROBABILITY = math.log(0.995)
SPLIT_WORD_PENALTY = 8.0
# Two mentions of one concept are one step if the mean probability of that, in both directions, exceeds this.
# It was chosen on the dev sets, and is low because the probability does not take the equal concepts into account.
SAME_STEP_THRESHOLD = 0.08
MIN_LINK_PROBABILITY = 0.05
IMPOSSIBLE = -1e9


class TokenSpan(NamedTuple):
    """An inclusive token range in one tag channel; `probability` is that of its least probable tag."""

    channel: int
    first: int
    last: int
    probability: float


class Mention(NamedTuple):
    """One span that states a step; `row` is its index in the pair probabilities."""

    row: int
    concept: str
    span: Span
    confidence: float


def compute_logit(probability: float) -> float:
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))


def calibrate_confidence(coefficients: Sequence[float], *probabilities: float) -> float:
    """Apply a logistic regression, intercept last, to the logits of `probabilities`."""
    score = math.sumprod(coefficients, [*map(compute_logit, probabilities), 1.0])
    return round(1 / (1 + math.exp(-score)), 3)


def penalize_split_words(log_probabilities: Floats, continuations: Integers) -> None:
    """Discourage, in [token, channel, tag], spans that start at or end just before a token in `continuations`."""
    for tag in (BEGIN, UNIT):
        log_probabilities[continuations, :, tag] -= SPLIT_WORD_PENALTY
    for tag in (LAST, UNIT):
        log_probabilities[continuations - 1, :, tag] -= SPLIT_WORD_PENALTY


def decode_spans(log_probabilities: Floats) -> list[TokenSpan]:
    """Find the most probable valid BILOU tags of [token, channel, tag]; spans are ordered by channel, then token.

    The first and last tokens are the start and end tokens, which no span covers.
    """
    channels, tokens = np.nonzero(log_probabilities[1:-1, :, OUTSIDE].T < OUTSIDE_LOG_PROBABILITY)
    tokens += 1
    scores = log_probabilities[tokens, channels].tolist()
    # The end token leaves a gap between channels, so that no span continues into the next one.
    is_adjacent = (np.diff(channels * len(log_probabilities) + tokens, prepend=-1) == 1).tolist()
    channel_list, token_list = channels.tolist(), tokens.tolist()
    return [
        TokenSpan(channel_list[first], token_list[first], token_list[last], math.exp(log_probability))
        for first, last, log_probability in find_best_spans(scores, is_adjacent)
    ][::-1]


def find_best_spans(scores: list[list[float]], is_adjacent: list[bool]) -> Iterator[tuple[int, int, float]]:
    """Run Viterbi over two states (a span is open, or none is), and yield the spans from last to first."""
    closed_score, open_score = 0.0, IMPOSSIBLE
    open_start, open_minimum = 0, 0.0
    # The spans of the best path that ends closed, as a linked list.
    path: tuple[int, int, float, object] | None = None
    open_path = path
    for index, (outside, begin, inside, last, unit) in enumerate(scores):
        if not is_adjacent[index]:
            open_score = IMPOSSIBLE
        previous_score, previous_path = closed_score, path
        closed_score += outside if outside > unit else unit
        if open_score + last > closed_score:
            closed_score, path = open_score + last, (open_start, index, min(open_minimum, last), open_path)
        elif unit >= outside:
            path = (index, index, unit, path)
        open_score += inside
        if previous_score + begin > open_score:
            open_score, open_start, open_minimum, open_path = previous_score + begin, index, begin, previous_path
        elif inside < open_minimum:
            open_minimum = inside
    while path:
        yield path[:3]
        path = path[3]  # type: ignore[assignment]


def decode_passages(probabilities: Floats) -> Iterator[TokenSpan]:
    """Yield the runs of two or more tokens of [token, class] that share a class other than 0."""
    first = 1
    for passage_class, run in groupby(probabilities[1:-1].argmax(-1).tolist()):
        end = first + len(list(run))
        if passage_class and end - first > 1:
            yield TokenSpan(passage_class - 1, first, end - 1, float(probabilities[first:end, passage_class].mean()))
        first = end


def group_mentions(mentions: Sequence[Mention], pair_probabilities: Floats) -> list[list[Mention]]:
    """Group the mentions that state the same step."""
    groups: list[list[Mention]] = []
    same_step = pair_probabilities[..., SAME_STEP].tolist()
    for mention in mentions:
        for group in groups:
            if group[0].concept == mention.concept and any(
                same_step[mention.row][other.row] + same_step[other.row][mention.row] > 2 * SAME_STEP_THRESHOLD
                for other in group
            ):
                group.append(mention)
                break
        else:
            groups.append([mention])
    return groups


def decode_steps(mentions: Sequence[Mention], pair_probabilities: Floats) -> tuple[list[Step], list[Link]]:
    """Return the steps in time order, and the likelier direction of each pair's link with its raw probability."""
    groups = group_mentions(mentions, pair_probabilities)
    if not groups:
        return [], []
    rows = [mention.row for group in groups for mention in group]
    pairs = pair_probabilities[rows][:, rows]
    if len(groups) < len(rows):
        sizes = np.array([len(group) for group in groups])
        starts = sizes.cumsum() - sizes
        pairs = np.add.reduceat(np.add.reduceat(pairs, starts), starts, axis=1) / np.outer(sizes, sizes)[..., None]
    order = np.argsort((pairs[..., PRECEDES].T - pairs[..., PRECEDES]).sum(1), kind="stable")
    causes = pairs[..., CAUSES][order][:, order]
    steps = [
        Step(group[0].concept, tuple(mention.span for mention in group), max(mention.confidence for mention in group))
        for group in (groups[index] for index in order)
    ]
    candidates = np.argwhere((causes > causes.T) & (causes > MIN_LINK_PROBABILITY)).tolist()
    return steps, [Link(cause, effect, float(causes[cause, effect])) for cause, effect in candidates]
