"""Finds the sites of an expression: the places where it takes an item, a slice or a length of a value that is known.

A value is known if a term gives it. Terms pass forwards through the tree, into pipes and variables. A form that is not
listed here is not entered, so nothing in it is a site.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from stepweave.expr import demand
from stepweave.expr.calls import subtrees
from stepweave.expr.syntax import Tree, located, operands
from stepweave.expr.terms import Term

_MOST_CHARACTERS = 20_000
_LONGEST_TERM = 2_000
"""Each use of a variable repeats its term, so one could be exponential in the text."""
_SAME_INPUT = demand.BLIND | demand.PICKING | {"select/1"}
_ENDS = {"first/0": 0, "last/0": -1}
_NULL: Term = ("const", None)

_Variables: TypeAlias = Mapping[str, Term | None]


@dataclass(frozen=True)
class Site:
    start: int
    end: int
    term: Term


@lru_cache(maxsize=4096)
def sites(text: str) -> list[Site]:
    """Returns the sites from left to right, each before those inside it."""
    found = located(text) if len(text) <= _MOST_CHARACTERS else None
    if found is None:
        return []
    finder = _Finder(*found)
    try:
        if finder.is_safe():
            finder.term(found[0], ("input",), {})
    except RecursionError:
        return []
    return sorted(finder.sites, key=lambda site: (site.start, -site.end))


class _Finder:
    def __init__(self, tree: Tree, spans: Mapping[int, tuple[int, int]]) -> None:
        self.sites: list[Site] = []
        self._spans, self._nodes = spans, list(subtrees(tree))
        definitions = [node for node in self._nodes if node[0] == "funcdef"]
        self._defined = {name.lstrip("$") for node in definitions for name in (node[1], *node[2])}

    def is_safe(self) -> bool:
        """Tells whether a copy of a value can stand for it, and jq's operators are its own.

        A path may step through a variable only if that holds the very value that is there.
        """
        targets = [node[2] for node in self._nodes if node[0] == "assign"]
        targets += [node[2] for node in self._nodes if node[0] == "call" and _signature(node) in demand.PATHS]
        return not any(map(demand.is_operator, self._defined)) and not self._may_step_through_variable(targets)

    def _may_step_through_variable(self, part: Any) -> bool:
        match part:
            case ("var", str()):
                return True
            case ("call", str(name), _) if name in self._defined:
                return True
            case ("index" | "slice", base, *_):
                return self._may_step_through_variable(base)
        return isinstance(part, tuple | list) and any(map(self._may_step_through_variable, part))

    def term(self, node: Tree, given: Term | None, variables: _Variables) -> Term | None:
        """Returns the term of the node's one output, where `given` is that of its input."""

        def of(*nodes: Tree | None) -> list[Term | None]:
            return [_NULL if one is None else self.term(one, given, variables) for one in nodes]

        match node:
            case ("identity",):
                return given
            case ("var", name):
                return variables.get(name, node)
            case ("const", value) if value is None or type(value) in (str, int):
                return node
            case ("neg", ("const", value)) if type(value) is int and value:
                return ("const", -value)
            case ("emptyarray",):
                return ("[]",)
            case ("field", base, name) | ("index", base, ("const", str(name))):
                return _joined("index", *of(base), ("const", name))
            case ("index" | "slice" as tag, *parts):
                return self._site(node, _joined(tag, *of(*parts)))
            case ("binop", "==" | "!=" as operator, left, ("emptyarray",) as right):
                return self._site(node, _joined(operator, *of(left, right)))
            case ("binop", operator, left, right):
                return _joined(operator, *of(left, right))
            case ("alt", left, right):
                return _joined("//", *of(left, right))
            case ("opt", body):
                return of(body)[0]
            case ("str", format, parts):
                pieces = of(*(("const", part) if isinstance(part, str) else part for part in parts))
                return None if format else _joined("text", *pieces)
            case ("pipe", _, _):
                stages = [given := self.term(stage, given, variables) for stage in operands(node, "pipe")]
                return _joined("then", *stages)  # A stage whose output is dropped can still fail.
            case ("call", name, arguments) if name not in self._defined:
                return self._builtin(node, arguments, given, variables)
        self._enter(node, given, variables)
        return None

    def _builtin(self, node: Tree, arguments: list[Tree], given: Term | None, variables: _Variables) -> Term | None:
        signature = _signature(node)
        if signature in _ENDS:
            return self._site(node, _joined("index", given, ("const", _ENDS[signature])))
        if signature in ("length/0", "has/1"):
            return self._site(node, _joined(node[1], given, *(self.term(one, given, variables) for one in arguments)))
        if signature == "tostring/0":
            return _joined("text", given)
        if signature not in demand.PATHS:
            self._each(arguments, given if signature in _SAME_INPUT else None, variables)
        return None

    def _enter(self, node: Tree, given: Term | None, variables: _Variables) -> None:
        """Finds the sites inside a form that has no term."""
        match node:
            case ("comma" | "and" | "or" as tag, _, _):
                self._each(operands(node, tag), given, variables)
            case ("iterate" | "collect" | "neg", body) | ("label", _, body) | ("funcdef", _, _, _, body):
                self.term(body, given, variables)
            case ("object", entries):
                self._each((part for entry in entries for part in entry), given, variables)
            case ("if", branches, otherwise):
                self._each([*(part for branch in branches for part in branch), otherwise], given, variables)
            case ("try", body, handler):
                self.term(body, given, variables)
                self._each([handler], None, variables)
            case ("assign", _, _, value):
                self.term(value, None, variables)
            case ("as", source, patterns, body):
                bound = self.term(source, given, variables)
                self.term(body, given, _bound(patterns, bound if len(patterns) == 1 else None, variables))
            case ("reduce" | "foreach", source, patterns, start, *steps):
                self.term(start, given, variables)
                # After the first output of `start`, the source may have lost its input.
                once = start[0] in ("const", "emptyarray", "collect") or start == ("object", [])
                self.term(source, given if once else None, variables)
                self._each(steps, None, _bound(patterns, None, variables))

    def _each(self, nodes: Iterable[Tree | None], given: Term | None, variables: _Variables) -> None:
        for node in filter(None, nodes):
            self.term(node, given, variables)

    def _site(self, node: Tree, term: Term | None) -> Term | None:
        if term and id(node) in self._spans:
            self.sites.append(Site(*self._spans[id(node)], term))
        return term


def _signature(call: Tree) -> str:
    return f"{call[1]}/{len(call[2])}"


def _joined(operation: str, *operands: Term | None) -> Term | None:
    term = (operation, *operands)
    return term if all(operands) and len(repr(term)) <= _LONGEST_TERM else None


def _bound(patterns: list[Tree], source: Term | None, variables: _Variables) -> _Variables:
    inner, pending = dict(variables), [(pattern, source) for pattern in patterns]
    named: list[tuple[str, Term | None]] = []
    while pending:
        match pending.pop():
            case ("pvar", name), term:
                named.append((name, term))
            case ("parray", items), _:
                pending += [(item, None) for item in items]
            case ("pobject", entries), term:
                for key, pattern, name in entries:
                    member = _joined("index", term, key) if key[0] == "const" and isinstance(key[1], str) else None
                    pending += [(one, member) for one in (pattern, name and ("pvar", name)) if one]
    for name, term in named:
        inner[name] = term if [other for other, _ in named].count(name) == 1 else None
    return inner
