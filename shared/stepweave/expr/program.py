"""The programs that jq is given for a user's text, and its complaints about them in the user's terms."""

import re
from collections.abc import Iterable

from stepweave.expr import times

_VARIABLE = re.compile(r"\$([A-Za-z_][A-Za-z0-9_]*)")
_STATE_FUNCTION = re.compile(r"\btjq_[A-Za-z0-9_]+")
_COMPLAINT = re.compile(r"jq: error: (.*?)(?: at <top-level>, line (\d+), column (\d+):)?$", re.MULTILINE)
_WITHIN_STRING = re.compile(r" at line \d+, column \d+ \(while parsing .*")

# On one line, so that `$__loc__` counts the user's lines.
_PRELUDE = "".join(
    [
        "def env: {}; {} as $ENV | ",
        'def halt: error("halt is not available. Use `empty` to give nothing, or `error` to fail."); ',
        "def halt_error: error; def halt_error($status): error; ",
        'def input: error("No more inputs"); def inputs: empty; ',
        *(
            f'def {name}: error("{name} is not available: an expression sees no files."); '
            for name in ("modulemeta", "get_search_list", "get_jq_origin", "get_prog_origin")
        ),
    ]
)


def used(text: str, variables: Iterable[str]) -> tuple[str, ...]:
    """The variables that the text mentions. Each is an identifier, so it is safe to write into a program."""
    return tuple(sorted(set(_VARIABLE.findall(text)).intersection(variables) - {"__loc__"}))


def alone(text: str, names: Iterable[str], *, with_bindings: bool = False) -> str:
    """A program that compiles only if the text is one whole expression, so it cannot escape from `wrapped`.

    Nothing follows the text. What precedes it makes `import` and `include` syntax errors before any file is read.
    """
    head = "".join(f". as ${name} | " for name in names)
    if needs := times.needs(text):
        head += needs.stubs
    if with_bindings:
        head += "".join(f"def {name}(x): .; " for name in sorted(set(_STATE_FUNCTION.findall(text))))
        head += "def attachment(a; b): .; "
    return f"{head}. |\n{text}"


def wrapped(text: str, names: Iterable[str]) -> str:
    """A program from `[data, *variables]` to `[succeeded, JSON text]`. Only `tojson` keeps big integers whole.

    If the text needs `times`, the input ends with a table of zones.
    The text is followed by two line ends because a comment that ends in a backslash swallows one.
    """
    bindings = "".join(f".[{index}] as ${name} | " for index, name in enumerate(names, 1))
    if needs := times.needs(text):
        bindings = f".[-1] as $_zones | {needs.definitions}{bindings}"
    return f"{_PRELUDE}{bindings}.[0] | try (({text}\n\n) | [true, tojson]) catch [false, tojson]"


def unreadable(text: str, offset: int) -> str:
    line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
    code = ord(text[offset])
    remedy = "Remove it" if code else "In a string, write \\u0000"
    return f"line {line}, column {column}: jq cannot read the character U+{code:04X}. {remedy}."


def complaint(text: str, output: str) -> str:
    """The first error of compiling `alone(text)`, on one line and placed within the text."""
    if not text.strip():
        return "line 1, column 1: the expression is empty. Write `.` for the input, or `null`."
    match = _COMPLAINT.search(output)
    if match is None:
        return " ".join(output.split())
    problem = _WITHIN_STRING.sub("", match[1]).replace("INVALID_CHARACTER", "character")
    if re.match(r"syntax error, unexpected (import|include|module)\b", problem):
        problem = "modules are not available: an expression sees no files"
    if match[2] is None:
        return problem
    lines = text.split("\n")
    line = min(max(int(match[2]) - 1, 1), len(lines))
    # jq counts columns in bytes.
    column = len(lines[line - 1].encode()[: int(match[3]) - 1].decode(errors="ignore")) + 1
    return f"line {line}, column {column}: {problem}"
