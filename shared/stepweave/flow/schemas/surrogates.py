"""Swaps lone surrogates, which Rust's strings cannot hold, for the last 2,048 private-use code points, and back."""

import json
import re

from stepweave.jsonio import Json

SHIFT = 0x10F800 - 0xD800
_SURROGATE = re.compile("[\ud800-\udfff]")
_STAND_IN = re.compile("[\U0010f800-\U0010ffff]")


def hidden_json(value: Json) -> str:
    return _SURROGATE.sub(lambda found: chr(ord(found[0]) + SHIFT), json.dumps(value, ensure_ascii=False))


def hidden(value: Json) -> Json:
    return json.loads(hidden_json(value))


def restored(text: str) -> str:
    return _STAND_IN.sub(lambda found: chr(ord(found[0]) - SHIFT), text)
