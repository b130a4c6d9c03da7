"""What a backup holds, in the order in which it can be restored.

For a new table of named documents, add a line to `SECTIONS` and one to the statement `backup.documents`.

Documents are stored as the source held them. The usual routes would refuse some, such as a binding of a node that the
current version lacks, or a channel whose flow has been deleted.
"""

from contextlib import suppress
from functools import partial

from stepweave import jsonio
from stepweave.backup.documents import Documents
from stepweave.backup.records import Records, Trails
from stepweave.backup.schedules import Schedules
from stepweave.backup.section import Section, Text
from stepweave.backup.versions import Versions
from stepweave.conversations.channels import ChannelDocument
from stepweave.documents import Document
from stepweave.errors import Conflict, Invalid
from stepweave.jsonio import Json
from stepweave.notices import webhooks
from stepweave.runs.services import Services
from stepweave.states import declaring
from stepweave.states.definition import Definition
from stepweave.states.model import Binding, StateTemplate
from stepweave.store import defaults, flows, overlay, templates


class _Filing(Document):
    display_name: str | None
    folder: str | None
    tags: list[str]
    hidden: bool


class _Default(Document):
    hash: Text
    deleted: bool


def _jq(document: Json, name: str) -> str:
    if not isinstance(document, str):
        raise Invalid(f'The jq template "{name}" is no text.')
    return document


def _definition(document: Json, name: str) -> Definition:
    with suppress(ValueError, TypeError, AttributeError):
        if (definition := Definition.read(jsonio.dumps(document))).name == name:
            return definition
    raise Invalid(f'The state "{name}" is not declared in a way that this Stepweave reads.')


def _mcp_server(document: Json, name: str) -> str:
    if not (isinstance(document, dict) and {"url", "headers", "tools"} <= document.keys()):
        raise Invalid(f'The MCP server "{name}" lacks its `url`, `headers` or `tools`.')
    return jsonio.dumps(document)


def _save_mcp_server(services: Services, name: str, document: str) -> None:
    """With its tools as they were last listed: the target may not have the server's secrets yet."""
    services.db.all("mcp.save", name=name, document=document)


def _save_state(services: Services, name: str, state: Definition) -> None:
    with services.db.transaction() as db:
        db.all("states.lock_definitions")
        db.all("states.lock", state=name)
        days = state.declaration.retention_days
        db.all("states.save", name=name, hash=state.hash, text=state.text, templates=list(state.attached), days=days)


def _save_binding(services: Services, name: str, binding: Binding) -> None:
    (flow, _, node), states = name.partition("/"), [bound.state for bound in binding.states]
    services.db.all("bindings.save", flow=flow, node=node, binding=jsonio.dumps(binding.written()), states=states)


def _save_folder(services: Services, _: str, path: str) -> None:
    services.db.all("overlay.add_folders", paths=[path])


def _save_filing(services: Services, name: str, filing: _Filing) -> None:
    overlay.change(services.db, name, overlay.Overlay(**vars(filing)), vars(filing))


def _save_default(services: Services, name: str, default: _Default) -> None:
    """What the source's operator deleted stays deleted, and what they left alone goes on being upgraded."""
    if default.deleted and defaults.is_as_shipped(services, name, template=False):
        flows.delete(services, name)
    elif default.deleted and defaults.is_as_shipped(services, name, template=True):
        with suppress(Conflict):
            declaring.delete_template(services, name)
    services.db.all("defaults.record", name=name, hash=default.hash)


def _save_channel(services: Services, name: str, channel: ChannelDocument) -> None:
    services.db.all("channels.save", name=name, document=jsonio.dumps(channel.written()))


SECTIONS: list[Section] = [
    Documents("jq_templates", _jq, templates.save),
    Documents(
        "state_templates", StateTemplate.read, declaring.save_template, partial(defaults.is_as_shipped, template=True)
    ),
    Documents("states", _definition, _save_state),
    Documents("mcp_servers", _mcp_server, _save_mcp_server),
    Records(),
    Trails(),
    # From here on runs can start, and they find their records in place.
    Documents("bindings", Binding.read, _save_binding),
    Versions(),
    Documents("folders", lambda _, path: overlay.checked_folder(path), _save_folder),
    Documents("filing", _Filing.read, _save_filing),
    Documents("defaults", _Default.read, _save_default, lambda _, __: True),
    Documents("channels", ChannelDocument.read, _save_channel),
    Documents("webhooks", lambda given, name: webhooks.Subscription.read(given, name).written(), webhooks.save),
    Schedules(),
]
