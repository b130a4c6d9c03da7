"""What names a person, and what those names stand for in the database."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from stepweave import jsonio, limits
from stepweave.conversations import addresses
from stepweave.db.session import Queries
from stepweave.documents import Document
from stepweave.errors import Invalid
from stepweave.flow.model import Name
from stepweave.ids import derived_id
from stepweave.runs import labels
from stepweave.runs.services import Services
from stepweave.states import catalog, model
from stepweave.states.model import Subject

_MOST = 100
_Part = Annotated[str, Field(min_length=1, max_length=limits.SUBJECT_BYTES, pattern=r"^[^\x00]*$")]
LeftKind: TypeAlias = Literal["run", "conversation", "sender", "subject", "messages"]


class TheirConversation(Document):
    channel: Name
    address: _Part
    """It also finds what was sent under this id in the channel's group conversations."""


class TheirSubject(Document):
    kind: _Part
    key: _Part
    state: model.Name | None = None
    """By default every state, as for the target."""
    target_kind: _Part | None = None
    target_name: _Part | None = None

    def covers(self, state: str, subject: Subject) -> bool:
        given = {"state": state, **subject._asdict()}
        return all(part in (None, given[name]) for name, part in vars(self).items())


class Person(Document):
    conversations: Annotated[list[TheirConversation], Field(max_length=_MOST)] = Field(default_factory=list)
    subjects: Annotated[list[TheirSubject], Field(max_length=_MOST)] = Field(default_factory=list)
    labels: Annotated[list[_Part], Field(max_length=_MOST)] = Field(default_factory=list)
    """Each as key:value. A run that has any of them is theirs."""
    shared_runs: bool = False
    """Also delete, whole, the runs that they share with other people."""


@dataclass(frozen=True)
class Left:
    """Something that may tell of the person, and stays."""

    kind: LeftKind
    name: str
    reason: str


@dataclass
class Links:
    person: Person
    conversations: list[str] = field(default_factory=list)
    """Those that are theirs alone."""
    addresses: list[str] = field(default_factory=list)
    """Those given, and the providers' other forms of them."""
    turns: list[str] = field(default_factory=list)
    """Their messages in other conversations."""
    answerers: list[str] = field(default_factory=list)
    """MD5 of each `answered_by`, as the index has it."""
    subjects: list[TheirSubject] = field(default_factory=list)
    """Those given, and those that were folded together with them."""
    records: dict[str, str] = field(default_factory=dict)
    """The state of each record or alias, by id."""
    left: list[Left] = field(default_factory=list)

    def owns(self, state: str, subject: Subject) -> bool:
        return any(one.covers(state, subject) for one in self.subjects)

    def values(self) -> dict[str, list[str]]:
        """For the statements."""
        lists = {name: getattr(self, name) for name in ("conversations", "turns", "answerers")}
        return lists | {
            "records": list(self.records),
            "keys": [one.key for one in self.subjects],
            "labels": self.person.labels,
        }

    def pattern(self) -> str:
        """Finds one of their addresses or keys, as a whole word, in JSON text."""
        words = set(self.addresses) | {one.key for one in self.subjects}
        words |= {value for label in self.person.labels if (value := label.partition(":")[2])}
        either = "|".join(re.escape(jsonio.dumps(word)[1:-1]) for word in words) or "(?!)"
        return rf"(^|\W|\\[nrt])({either})(\W|$)"


def find(services: Services, person: Person) -> Links:
    if not (person.conversations or person.subjects or person.labels):
        raise Invalid("Name the person by at least one conversation, subject or label.")
    for label in person.labels:
        labels.wanted([label])
    for state in {one.state for one in person.subjects if one.state}:
        catalog.find(services, state)
    links = Links(person, subjects=list(person.subjects))
    _find_conversations(services.db, links)
    _find_records(services.db, links)
    return links


def _find_conversations(db: Queries, links: Links) -> None:
    named = list(
        dict.fromkeys(
            (one.channel, address)
            for one in links.person.conversations
            for address in addresses.of_person(db, one.channel, one.address)
        )
    )
    links.addresses = [address for _, address in named]
    for channel, address in named:
        rows = db.all("erasing.senders", conversation=(id := derived_id(channel, address)))
        senders = [jsonio.loads(row.sender) for row in rows]
        if len(senders) > 1:
            reason = "Several people write in it. To erase one, give their sender id as the address."
            links.left.append(Left("conversation", f"{channel}/{address}", reason))
            continue
        links.conversations.append(id)
        if senders and (channel, senders[0]) not in named:
            reason = "They write under this id. Add it as an address, to find their messages in groups too."
            links.left.append(Left("sender", f"{channel}/{senders[0]}", reason))
    names = (jsonio.encode(f"{channel}:{address}") for channel, address in named)
    links.answerers = [hashlib.md5(name, usedforsecurity=False).hexdigest() for name in names]
    given = {"channels": [channel for channel, _ in named], "senders": [jsonio.dumps(one) for _, one in named]}
    turns = db.all("erasing.turns", conversations=links.conversations, **given)
    links.turns = list({row.id for row in turns})
    reason = "It is not theirs alone. Their messages and runs go, and what others said stays."
    links.left += [Left("conversation", name, reason) for name in sorted({f"{r.channel}/{r.address}" for r in turns})]


def _find_records(db: Queries, links: Links) -> None:
    """A fold says that two subjects are one person, so each leads to the other."""
    known = 0
    while known < (known := len(links.subjects)):
        for row in db.all("erasing.subjects", keys=[one.key for one in links.subjects]):
            pair = [Subject(*jsonio.loads(text)) for text in (row.subject, row.survivor) if text]
            scopes = {one.state for one in links.subjects for subject in pair if one.covers(row.state, subject)}
            for subject in pair if scopes else ():
                links.records[subject.id(row.state)] = row.state
                if not links.owns(row.state, subject):
                    links.subjects.append(
                        TheirSubject(state=None if None in scopes else row.state, **subject._asdict())
                    )
    # Op ids can be used up where no record was ever written.
    for one in links.subjects:
        if one.target_kind and one.target_name:
            subject = Subject(one.target_kind, one.target_name, one.kind, one.key)
            links.records |= {subject.id(state): state for state in catalog.names(db) if one.covers(state, subject)}
