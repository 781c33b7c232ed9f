"""The context of one request: its parameters, its filters, and URLs that preserve them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import ImmutableMultiDict
from starlette.responses import Response

from kg.answers.filters import PERIODS, Filters, split_condition
from kg.revision import Manifest
from kg.web.workbench import Workbench
from ontology.errors import SafetyKgError
from ontology.normalization import normalize_term

type PageResult = dict[str, Any] | Response
type Parameters = Mapping[str, Any]

FILTER_NAMES = ("since", "until", "where", "with", "without")
# The first and last month of each quarter; "" is the whole year.
_MONTH_RANGES = {"": (1, 12), "1": (1, 3), "2": (4, 6), "3": (7, 9), "4": (10, 12)}


def build_url(path: str, parameters: Parameters) -> str:
    """Return `path` with a query string. A list value repeats its parameter; None and "" omit it."""
    query = urlencode({name: value for name, value in parameters.items() if value not in (None, "")}, doseq=True)
    return f"{path}?{query}" if query else path


def _split_date(text: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d{1,4}", text)]


@dataclass(frozen=True)
class Context:
    """`parameters` are those of the query string and, in a POST, of the form.

    A handler puts in `values` what its template needs even if the handler then fails.
    """

    workbench: Workbench
    path: str
    parameters: ImmutableMultiDict[str, Any]
    values: dict[str, Any] = field(default_factory=dict)

    def get_list(self, name: str) -> list[str]:
        return [value for value in self.parameters.getlist(name) if isinstance(value, str) and value.strip()]

    def get_text(self, name: str, default: str = "") -> str:
        return next(reversed(self.get_list(name)), default)

    def get_integer(self, name: str, default: int | None = None) -> int:
        text = self.get_text(name, "" if default is None else str(default))
        if not re.fullmatch(r"[0-9]{1,9}", text):
            raise SafetyKgError(f"The parameter {name} needs a whole number of 0 or more, not {text!r}.")
        return int(text)

    def get_row_limit(self, default: int) -> int | None:
        """Return the parameter `limit`, or None for a CSV download, which has every row."""
        return None if self.is_csv else self.get_integer("limit", default)

    def get_local_url(self, name: str) -> str:
        """Return the URL in the parameter `name`, or the home page if it leads out of the workbench."""
        url = self.get_text(name)
        return url if re.fullmatch(r"/(\w[^\s\\]*|\?\S*)?", url) else "/"

    @cached_property
    def manifest(self) -> Manifest | None:
        return self.workbench.find_manifest()

    @property
    def is_csv(self) -> bool:
        return self.get_text("format") == "csv"

    @property
    def filters(self) -> Filters:
        return {
            "since": self.get_text("since") or None,
            "until": self.get_text("until") or None,
            "where": self.get_list("where"),
            "with_": self.get_list("with"),
            "without": self.get_list("without"),
        }

    def select_parameters(self, names: Iterable[str]) -> dict[str, list[str]]:
        return {name: values for name in names if (values := self.get_list(name))}

    def link_page(self, path: str, **parameters: Any) -> str:
        """Return the URL of another page, with the filters of this one."""
        return build_url(path, self.select_parameters(FILTER_NAMES) | parameters)

    def link_variant(self, **parameters: Any) -> str:
        """Return the URL of this page with some parameters replaced."""
        return build_url(self.path, self.select_parameters(self.parameters) | {"offset": None} | parameters)

    def narrow_to_concept(self, concept: str) -> Parameters:
        return {"with": [*self.get_list("with"), concept]}

    def narrow_to_group(self, field: str, value: str) -> Parameters:
        """Return the filters that keep only the group `value` of `field`, within the present filters."""
        if field not in PERIODS or (self.manifest and field in self.manifest.categories):
            other_conditions = [
                condition
                for condition in self.get_list("where")
                if normalize_term(split_condition(condition, [field])[0]) != normalize_term(field)
            ]
            return {"where": [*other_conditions, f"{field}={value}"]}
        year, _, quarter = value.partition("-Q")
        first_month, last_month = _MONTH_RANGES[quarter]
        since, until = f"{year:0>4}-{first_month:02}", f"{year:0>4}-{last_month:02}"
        return {
            "since": max(since, self.get_text("since", since), key=_split_date),
            # 99 sorts a year or a month after every day within it, because `until` includes all of them.
            "until": min(until, self.get_text("until", until), key=lambda text: [*_split_date(text), 99]),
        }
