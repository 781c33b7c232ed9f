"""Parses the dates of a column; the order of day and month is decided for the column as a whole."""

import datetime
import re
import unicodedata
from collections.abc import Collection
from typing import get_args

from kg.readers.records import DateOrder
from ontology.errors import SafetyKgError

DATE_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
# An order is accepted despite values that only another order can read, if it has this many times their number.
TYPO_RATIO = 10

_MONTH_NAMES = (
    "january gennaio", "february febbraio", "march marzo", "april aprile", "may maggio", "june giugno", "july luglio",
    "august agosto", "september settembre", "october ottobre", "november novembre", "december dicembre",
)  # fmt: skip
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, len(name))
}
_ERA_OFFSETS = {"令和": 2018, "r": 2018, "平成": 1988, "h": 1988, "昭和": 1925, "s": 1925, "民国": 1911, "民國": 1911}
_EXCEL_EPOCH = datetime.date(1899, 12, 30)
_UNIX_EPOCH = datetime.date(1970, 1, 1)

_TIME = r"(?:(?<=\d)t|(?<!\d))\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\b)?"
_YEAR_FIRST = r"(\d{4}) ?[-/.年 ] ?(\d\d?) ?[-/.月 ] ?(\d\d?)(?!\d)"
_ERA = r"(令和|平成|昭和|民[国國]|[rhs])\.? ?(\d{1,3}|元) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)"
_NUMERIC = r"(?:[^\W\d]+\.?,? )?(\d\d?) ?[-/. ] ?(\d\d?) ?[-/. ] ?(\d{4}|\d\d)(?![\d/.-]?\d)"
_COMPACT = r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\d{4}|\d{6})?$"
_MONTH_ONLY = r"((?:19|20)\d\d)(?:[-/]|年|(?=\d\d$))(\d\d?)月?$"
_EXCEL_SERIAL = r"[2-6]\d{4}(?:[.,]\d+)?"
_UNIX_TIME = r"1\d{9}(?:\d{3})?|[3-9]\d{11}"

# The date that a value has in each order that can read it; the key is None if the order makes no difference.
type Readings = dict[DateOrder | None, datetime.date]


def parse_dates(values: Collection[str], order: DateOrder | None) -> dict[str, datetime.date]:
    """Return the date of each of the distinct `values` that is one."""
    readings = {value: reading for value in values if (reading := parse_date(value))}
    ordered_readings = {value: reading for value, reading in readings.items() if None not in reading}
    orders = _select_orders(ordered_readings, order) if ordered_readings else []
    dates = {}
    for value, reading in readings.items():
        candidates = {reading[key] for key in (None, *orders) if key in reading}
        if len(candidates) > 1:
            choices = " or ".join(f"--date-order {key} ({reading[key]})" for key in orders if key in reading)
            raise SafetyKgError(
                f"the date {value!r} is ambiguous, and the other dates do not resolve it; set {choices}"
            )
        if candidates:
            dates[value] = candidates.pop()
    return dates


def parse_date(value: str) -> Readings:
    """Return the possible dates of `value`; a time of day is ignored."""
    if len(value) > 80:
        return {}
    text = _normalize_value(value)
    if match := re.match(_YEAR_FIRST, text) or re.match(_COMPACT, text):
        return _create_reading(int(match[1]), int(match[2]), int(match[3]))
    if match := re.match(_MONTH_ONLY, text):
        return _create_reading(int(match[1]), int(match[2]), 1)
    if match := re.match(_ERA, text):
        return _create_reading(_ERA_OFFSETS[match[1]] + int(match[2].replace("元", "1")), int(match[3]), int(match[4]))
    if re.fullmatch(_EXCEL_SERIAL, text):
        return {None: _EXCEL_EPOCH + datetime.timedelta(days=int(text[:5]))}
    if re.fullmatch(_UNIX_TIME, text):
        seconds = int(text) // (1000 if len(text) > 10 else 1)
        return {None: _UNIX_EPOCH + datetime.timedelta(seconds=seconds)}
    text = re.sub(_TIME, " ", text).strip()
    if match := re.match(_NUMERIC, text):
        return _parse_numeric_date(*match.groups())
    return _parse_named_month(text)


def is_month_only(value: str) -> bool:
    return re.match(_MONTH_ONLY, _normalize_value(value)) is not None


def _normalize_value(value: str) -> str:
    return unicodedata.normalize("NFKC", value).casefold().strip().lstrip("'")


def _parse_numeric_date(first: str, second: str, third: str) -> Readings:
    readings = _create_reading(_expand_year(third), int(second), int(first), "dmy")
    readings |= _create_reading(_expand_year(third), int(first), int(second), "mdy")
    if len(first) == len(third):
        readings |= _create_reading(_expand_year(first), int(second), int(third), "ymd")
    return readings


def _parse_named_month(text: str) -> Readings:
    words, numbers = re.findall(r"[^\W\d_]+", text), re.findall(r"\d+", text)
    # The last month word: "mar" before it is the Italian abbreviation of Tuesday.
    months = [_MONTHS[word] for word in words if word in _MONTHS]
    if not months or len(numbers) < 2 or len(words) > 5:
        return {}
    day, year = (numbers[1], numbers[0]) if len(numbers[0]) == 4 else numbers[:2]
    return _create_reading(_expand_year(year), months[-1], int(day)) if len(year) in (2, 4) and len(day) <= 2 else {}


def _expand_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < 69 else 1900)


def _create_reading(year: int, month: int, day: int, order: DateOrder | None = None) -> Readings:
    try:
        # Exports write 1900-01-01 and 9999-12-31 for a missing date.
        return {order: datetime.date(year, month, day)} if 1900 < year < 2200 else {}
    except ValueError:
        return {}


def _is_better_order(values: set[str], other_values: set[str]) -> bool:
    """Return whether the order that reads `values` rules out the one that reads `other_values`."""
    return len(values - other_values) >= max(1, TYPO_RATIO * len(other_values - values))


def _select_orders(readings: dict[str, Readings], order: DateOrder | None) -> list[DateOrder]:
    """Return the orders that the values do not rule out."""
    readable = {key: {value for value, reading in readings.items() if key in reading} for key in DATE_ORDERS}
    orders = [
        key for key in DATE_ORDERS if not any(_is_better_order(other, readable[key]) for other in readable.values())
    ]
    if order is None:
        return orders
    if order not in orders:
        value = min(readable[orders[0]] - readable[order])
        raise SafetyKgError(f"--date-order {order} cannot read the date {value!r}; set --date-order {orders[0]}")
    return [order]
