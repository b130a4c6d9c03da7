"""A module for each provider, with its helpers beside it. Each names its subclass of `Provider` as `PROVIDER`."""

from importlib import import_module
from typing import Literal, TypeAlias

from stepweave.channels.provider import Provider

ProviderName: TypeAlias = Literal["api", "web", "webhook", "slack", "telegram", "twilio", "whatsapp"]


def provider_class(name: ProviderName) -> type[Provider]:
    found: type[Provider] = import_module(f"{__name__}.{name}").PROVIDER
    return found
