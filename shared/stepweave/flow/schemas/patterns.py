"""Respells the regular expressions that browsers or Python take, and the validator's stricter syntax does not."""

import re

from stepweave.flow.schemas import surrogates

_ESCAPE = r"\\(?:[pP]\{[^}]*\}|u[0-9A-Fa-f]{4}|x[0-9A-Fa-f]{2}|0[0-7]{0,2}|k<\w+>|.)"
_TOKEN = re.compile(
    rf"\[\^\]|\[\^?\]?(?:{_ESCAPE}|[^]\\])*+\]|{_ESCAPE}|\(\?P=\w+\)|\(\?P?<\w+>|\(\?#[^)]*\)|\(\??|\{{\d*,?\d*\}}|.",
    re.DOTALL,
)
_MEMBER = re.compile(rf"{_ESCAPE}|.", re.DOTALL)
_CLASS = re.compile(r"\\[dDsSwWpP]")
_WHOLE = {r"\A": "^", r"\Z": "$", r"\z": "$", "[^]": r"[\s\S]", "{": r"\{", "}": r"\}", "{}": r"\{\}"}


def respelled(pattern: str) -> str:
    groups: list[str] = []

    def spell(found: re.Match[str]) -> str:
        token = found[0]
        if token in _WHOLE:
            return _WHOLE[token]
        if token.startswith((r"\k<", "(?P=")):
            name = token[3:-1].removeprefix("=")
            return rf"(?:\{groups.index(name) + 1})" if name in groups else token
        if token == "(" or token.startswith(("(?<", "(?P<")):
            groups.append(token.partition("<")[2].removesuffix(">"))
            return "("
        if token.startswith("(?#"):
            return ""
        if token.startswith("[") and token != "[":
            return _set(token)
        return _escape(token) if token.startswith("\\") else token.replace("{,", "{0,")

    return _TOKEN.sub(spell, pattern)


def _set(token: str) -> str:
    """Respells `[...]`, in which a `-` beside a class such as `\\w` stands for itself."""
    opening = "[^" if token.startswith("[^") else "["
    members = ["", *_MEMBER.findall(token[len(opening) : -1]), ""]
    return opening + "".join(map(_member, members, members[1:], members[2:])) + "]"


def _member(before: str, member: str, after: str) -> str:
    if member in "[]&~" or (member == "-" and (_CLASS.match(before) or _CLASS.match(after))):
        return _literal(ord(member))
    return _escape(member) if member.startswith("\\") else member


def _escape(token: str) -> str:
    if token.startswith(r"\0"):
        return _literal(int(token[1:], 8))
    if re.fullmatch(r"\\u[dD][89a-fA-F]..", token):
        return chr(int(token[2:], 16) + surrogates.SHIFT)
    return _literal(ord(token[1])) if len(token) == 2 and not token[1].isalnum() else token


def _literal(code: int) -> str:
    return rf"\x{code:02x}" if code < 0x100 else chr(code)
