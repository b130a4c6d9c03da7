"""The base of the models that read what a provider sends."""

from typing import Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from stepweave.jsonio import Json


class Payload(BaseModel):
    """Gives an optional field its default if it cannot be read, so that the rest of a message still arrives."""

    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_default(cls, given: Any, read: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        try:
            return read(given)
        except ValidationError:
            field = cls.model_fields[info.field_name or ""]
            if field.is_required():
                raise
            return field.get_default(call_default_factory=True)

    @classmethod
    def read_or_none(cls, given: Json) -> Self | None:
        try:
            return cls.model_validate(given)
        except ValidationError:
            return None
