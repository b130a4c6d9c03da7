"""Cuts an evaluation down to what it reads, so that jq is given one row and not the whole list.

The value of each site is computed here, and a variable takes the site's place in the text. The list is then read by
nothing, and is pruned with the rest.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from string import ascii_letters
from typing import NamedTuple

from stepweave.expr import demand
from stepweave.expr.plain import NotPlain
from stepweave.expr.pruning import LazyList, prune
from stepweave.expr.sites import sites
from stepweave.expr.syntax import blanked
from stepweave.expr.terms import Term, value_of
from stepweave.jsonio import Json

_NAMES = [f"_{letter}" for letter in ascii_letters]


class Evaluation(NamedTuple):
    text: str
    data: Json
    variables: dict[str, Json]


def narrow(text: str, data: Json, variables: Mapping[str, Json] | None = None) -> Evaluation:
    """Returns an evaluation with the same outcome. `data` needs to hold only what the text reads."""
    given = dict(variables or {})
    names: dict[Term, str] = {}
    values: dict[str, Json] = {}
    replaced: list[tuple[int, int, str]] = []
    for site in () if "$_" in text else sites(text):
        if (replaced and site.start < replaced[-1][1]) or len(names) == len(_NAMES):
            continue
        with suppress(NotPlain):
            if site.term not in names:
                if isinstance(value := value_of(site.term, data, given), LazyList):
                    continue
                values[names.setdefault(site.term, _NAMES[len(names)])] = value
            replaced.append((site.start, site.end, names[site.term]))
    if replaced:
        narrowed = _with_variables(text, tuple(replaced))
        if found := demand.reads_with(narrowed, tuple(values)):
            parts = {name: prune(value, found.variables[name]) for name, value in values.items()}
            return Evaluation(narrowed, prune(data, found.input), given | parts)
    return Evaluation(text, prune(data, demand.reads(text)), given)


@lru_cache(maxsize=4096)
def _with_variables(text: str, replaced: tuple[tuple[int, int, str], ...]) -> str:
    """Keeps lines and columns as they are, because jq's complaints name them."""
    for start, end, name in reversed(replaced):
        padding = blanked(text[start:end]).removeprefix("   ")
        text = f"{text[:start]}${name}{padding}{text[end:]}"
    return text
