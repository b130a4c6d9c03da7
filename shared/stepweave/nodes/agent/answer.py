"""An agent's structured output, which the model writes as JSON or gives by calling a tool."""

import re
from collections.abc import Collection

from stepweave import jsonio
from stepweave.errors import Invalid
from stepweave.flow.model import Object
from stepweave.flow.schemas import misfit
from stepweave.jsonio import Json
from stepweave.llm import schemas
from stepweave.llm.schemas import WRAPPER
from stepweave.tools.signature import Signature

_FENCED = re.compile(r"\s*```(?:json)?(.*)```\s*", re.DOTALL)


class Answer:
    def __init__(self, schema: Object, taken: Collection[str]) -> None:
        """`taken` are the names of the agent's other tools."""
        name = re.sub(r"[^A-Za-z0-9_-]", "_", schema["title"])[:50]
        while name in taken:
            name += "_"
        self._schema = schemas.typed(schema)
        arguments, self._wrapped = schemas.as_object(schema)
        self.tool = Signature(name, schema.get("description") or "Give your final answer.", arguments)

    def read(self, text: str) -> Json:
        """Gives the answer in a reply's text or a call's arguments. Some models leave out the wrapper."""
        fenced = _FENCED.fullmatch(text)
        value = jsonio.parse(fenced[1] if fenced else text, "The answer")
        wrapped = self._wrapped and isinstance(value, dict) and WRAPPER in value
        readings = [value[WRAPPER], value] if wrapped else [value]
        for reading in readings:
            if not misfit(reading, self._schema):
                return reading
        raise Invalid(f"The answer does not fit the schema: {misfit(readings[0], self._schema)}.")

    def write(self, value: Json) -> str:
        """Gives the text with which a model would answer `value`."""
        return jsonio.dumps({WRAPPER: value} if self._wrapped else value)
