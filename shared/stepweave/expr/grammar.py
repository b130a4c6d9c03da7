"""purejq's parser, corrected where its precedence is not jq 1.8's."""

# mypy: allow-untyped-calls

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from purejq.errors import JqParseError
from purejq.lexer import lex
from purejq.parser import Parser


def tree(code: str) -> tuple[Any, ...] | None:
    try:
        return tuple(CorrectedParser(lex(code)).parse_program())
    except (JqParseError, RecursionError, IndexError, ValueError):
        return None


def located(code: str, interpolations: list[int]) -> tuple[tuple[Any, ...], dict[int, tuple[int, int]]] | None:
    spans: list[tuple[Any, int, int]] = []
    try:
        root = _LocatingParser(_placed(lex(code), 0, iter(interpolations)), spans).parse_program()
    except (JqParseError, RecursionError, IndexError, ValueError):
        return None
    # A node's first span is its own. Later ones add the parentheses around it.
    return root, {id(node): (end - len(code[start:end].lstrip()), end) for node, start, end in reversed(spans)}


def _placed(tokens: list[Any], offset: int, interpolations: Iterator[int]) -> list[Any]:
    """Gives each token its end in the whole text, and then the end of what precedes it."""
    placed, before = [], offset
    for kind, value, end in tokens:
        parts = [
            part if isinstance(part, str) else (part[0], _placed(part[1], next(interpolations), interpolations))
            for part in (value if kind == "STR" else ())
        ]
        placed.append((kind, parts or value, offset + end, before))
        before = offset + end
    return placed


class CorrectedParser(Parser):
    def parse_alt(self) -> Any:
        """In `a // b as $x | c`, jq binds `a // b` where purejq binds `b`."""
        return self._maybe_as(self._alternatives())

    def _alternatives(self) -> Any:
        left = self.parse_assign()
        return ("alt", left, self._alternatives()) if self.accept("OP", "//") else left

    def _str_node(self, parts: list[Any], fmt: str | None) -> Any:
        """purejq would parse interpolations with the uncorrected class."""
        if all(isinstance(part, str) for part in parts):
            return super()._str_node(parts, fmt)
        return (
            "str",
            fmt,
            [part if isinstance(part, str) else self._inner(part[1]).parse_program() for part in parts],
        )

    def _inner(self, tokens: list[Any]) -> "CorrectedParser":
        return CorrectedParser(tokens)


class _LocatingParser(CorrectedParser):
    def __init__(self, tokens: list[Any], spans: list[tuple[Any, int, int]]) -> None:
        super().__init__(tokens)
        self._spans = spans
        self._chain_starts: list[int] = []

    def parse_postfix(self, allow_as: bool = True) -> Any:
        self._chain_starts.append(self.peek()[3])
        node = super().parse_postfix(allow_as)
        self._chain_starts.pop()
        return node

    def _parse_bracket(self, base: Any) -> Any:
        return self._spanning(self._chain_starts[-1], partial(super()._parse_bracket, base))

    def parse_primary(self) -> Any:
        return self._spanning(self.peek()[3], super().parse_primary)

    def parse_cmp(self) -> Any:
        return self._spanning(self.peek()[3], super().parse_cmp)

    def _inner(self, tokens: list[Any]) -> CorrectedParser:
        return _LocatingParser(tokens, self._spans)

    def _spanning(self, start: int, parse: Callable[[], Any]) -> Any:
        node = parse()
        self._spans.append((node, start, self.peek()[3]))
        return node
