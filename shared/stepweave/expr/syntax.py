"""The syntax tree of a jq text, given only where it is the tree that jq 1.8 would build."""

import re
from functools import lru_cache
from typing import Any, TypeAlias

Tree: TypeAlias = tuple[Any, ...]
"""A node as `purejq.parser` builds it: a tag and its parts, such as `("field", ("identity",), "a")`."""

# An odd backslash at the end of a line continues a comment.
CODE = re.compile(
    r"""(?P<comment>\#(?:\\\\|\\\r?\n|[^\n])*)
      | \.?[A-Za-z_][A-Za-z0-9_]*
      | (?P<number>(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
      | \.\. | .""",
    re.VERBOSE | re.DOTALL,
)
STRING = re.compile(
    r"""[^"\\]+ | " | \\["\\/bfnrt(]
      | \\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}
      | \\u(?![dD][89a-fA-F])[0-9a-fA-F]{4}""",
    re.VERBOSE,
)
UNREADABLE = re.compile("[\0\ud800-\udfff]")
"""Characters that cannot reach jq, which takes a program as a C string in UTF-8."""


@lru_cache(maxsize=4096)
def parse(text: str) -> Tree | None:
    """The tree, or None where it cannot be had or trusted. A tree does not prove that jq compiles the text.

    Trees are shared between callers and must not be changed.
    """
    # Imported late: purejq loads its whole evaluator.
    from stepweave.expr import grammar

    scanned = _scan(text)
    return scanned and grammar.tree(scanned[0])


def located(text: str) -> tuple[Tree, dict[int, tuple[int, int]]] | None:
    """Returns a tree, and by `id` the start and end in the text of its brackets, calls and comparisons."""
    from stepweave.expr import grammar

    scanned = _scan(text)
    return scanned and grammar.located(*scanned)


def blanked(text: str) -> str:
    """Returns spaces in place of all but the line ends."""
    return re.sub(".", " ", text)


def operands(tree: Tree, tag: str) -> list[Tree]:
    """The members of a chain such as `a, b, c`, which may be too long to recurse into."""
    found, pending = [], [tree]
    while pending:
        node = pending.pop()
        if node[0] == tag:
            pending += (node[2], node[1])
        else:
            found.append(node)
    return found


def _scan(text: str) -> tuple[str, list[int]] | None:
    """Returns the text with its comments blanked, and where each interpolation starts.

    Returns None if purejq's lexer would split the text differently from jq's.
    """
    if UNREADABLE.search(text):
        return None
    interpolations: list[int] = []
    pieces: list[str] = []
    opened: list[str] = []
    strings = position = 0
    while position < len(text):
        in_string = opened[-1:] == ['"']
        match = (STRING if in_string else CODE).match(text, position)
        if match is None:
            return None
        piece, position = match.group(), match.end()
        if piece == '"' and in_string:
            opened.pop()
            strings -= 1
        elif piece == '"':
            opened.append(piece)
            strings += 1
        elif piece == ("\\(" if in_string else "("):
            opened.append("(")
            interpolations += [position] if in_string else []
        elif piece == ")" and opened and not in_string:
            opened.pop()
        # purejq loses its place in a third level of strings, and takes `1.e2` for a field of 1.
        if strings > 2 or (match.lastgroup == "number" and text.startswith(".", position)):
            return None
        pieces.append(blanked(piece) if match.lastgroup == "comment" else piece)
    return "".join(pieces), interpolations
