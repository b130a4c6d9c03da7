"""Stores a message that is to go out, and gives it the form that providers take."""

from typing import Literal, TypeAlias

from stepweave import jsonio
from stepweave.channels.content import Button, Link, Outbound
from stepweave.conversations.channels import Addressed
from stepweave.db.session import Queries, Row
from stepweave.flow.model import Object
from stepweave.ids import is_id, new_id
from stepweave.runs.backend import Nudge
from stepweave.runs.commit import Commit
from stepweave.tools.arguments import present
from stepweave.tools.question import numbered

Origin: TypeAlias = Literal["send", "ask", "reply", "operator"]
CONFIRM = ["Yes", "No"]


def add(
    db: Queries,
    id: str,
    to: Addressed | None,
    kind: Origin,
    content: Object,
    *,
    run: str | None = None,
    link: Link | None = None,
    ticket: str | None = None,
    ask: str | None = None,
) -> bool:
    """Without `to` it goes to the inbox. Gives whether the conversation's worker must deliver it."""
    posts = bool(to and to.needs_delivery)
    db.all(
        "conversations.add_message",
        id=id,
        conversation=to and to.id,
        channel=to and to.channel.name,
        address=to and to.address,
        due=0 if posts and kind != "send" else None,
        kind=kind,
        status="pending" if posts else "sent",
        content=jsonio.dumps(content),
        link=link and jsonio.dumps(vars(link)),
        ticket=ticket,
        run=run,
        ask=ask,
        recipient=to and to.alias,
    )
    return posts and kind != "send"


def add_in(
    commit: Commit, run: str, to: Addressed, kind: Origin, content: Object, *, link: Link | None, ask: str
) -> None:
    if add(commit.db, new_id(), to, kind, content, run=run, link=link, ask=ask):
        commit.send(run, Nudge(to.id))


def ask_again(commit: Commit, to: Addressed, ask: Row, changes: Object) -> None:
    """Puts an open ask's question once more."""
    content = present(jsonio.loads(ask.arguments) | changes)
    link = ask.link and Link("form" if content.get("format") == "form" else "external", jsonio.loads(ask.link))
    add_in(commit, ask.run, to, "ask", content, link=link, ask=ask.id)


def outbound(row: Row) -> Outbound:
    """`content` holds the arguments of a send or an ask, and for a re-ask a `notice` of why, or `repeated`."""
    content = jsonio.loads(row.content)
    labels = CONFIRM if content.get("format") == "confirm" else content.get("options") or []
    return Outbound(
        id=row.id,
        address=row.recipient or row.address,
        text="\n\n".join(filter(None, map(content.get, ("notice", "message", "question")))),
        media=content.get("media") or [],
        buttons=[Button(label, f"{row.id}:{number}") for number, label in enumerate(labels)],
        numbered=content.get("format") == "select" and bool(numbered(labels)),
        link=Link(**jsonio.loads(row.link)) if row.link else None,
        template=content.get("template"),
        ask=row.ask,
    )


def tapped(db: Queries, conversation: str, value: str) -> tuple[str, Row] | None:
    """Finds the label and the message of a button, if this conversation was shown it."""
    row = db.one("conversations.message", id=value.partition(":")[0]) if is_own_button(value) else None
    shown = outbound(row).buttons if row and row.conversation == conversation else []
    return next(((button.label, row) for button in shown if button.value == value), None)


def is_own_button(value: str) -> bool:
    """Tells our buttons from a provider's, such as those of a template."""
    return is_id(value.partition(":")[0])
