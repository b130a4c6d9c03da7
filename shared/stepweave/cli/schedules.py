"""`stepweave schedule …`"""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stepweave import etags
from stepweave.cli.connect import read_document, route, with_api
from stepweave.errors import Invalid, NotFound, Stale

if TYPE_CHECKING:
    from stepweave.cli.remote import Remote

_KEYS = ("flow", "cron", "timezone", "input", "enabled")
_ATTEMPTS = 5


@click.group()
def schedule() -> None:
    """Start runs by the clock. Locally they start while `stepweave dev` is up."""


@schedule.command(name="set")
@click.argument("name")
@click.option("--flow", metavar="NAME", help="The saved flow to run.")
@click.option("--cron", metavar="TEXT", help='Five fields in quotes, such as "0 9 * * MON-FRI".')
@click.option("--timezone", metavar="ZONE", help="An IANA name, such as Europe/Paris. At first UTC.")
@click.option("--input", metavar="JSON|@FILE", help="Each run's input. At first {}.")
@click.option("--enable/--disable", "enabled", default=None)
@with_api
def set_(api: "Remote", name: str, input: str | None, **given: Any) -> Any:
    """Make the schedule NAME, or change it. What is not given stays as it is."""
    from stepweave import jsonio

    changes = {key: value for key, value in given.items() if value is not None}
    if input is not None:
        changes["input"] = read_document(Path(input[1:])) if input.startswith("@") else jsonio.parse(input, "`--input`")
    for _ in range(_ATTEMPTS - 1):
        with suppress(Stale):
            return change(api, name, changes)
    return change(api, name, changes)


def change(api: "Remote", name: str, changes: dict[str, Any]) -> Any:
    """Reads a schedule and writes it back with the changes. Raises `Stale` if someone else writes it in between."""
    try:
        stored = api.call("GET", route("schedules", name))
    except NotFound as error:
        if not {"flow", "cron"} <= changes.keys():
            raise Invalid(f"{error} To make it, give --flow and --cron.") from None
        stored = {}
    document = {key: stored[key] for key in _KEYS if key in stored} | changes
    return api.call("PUT", route("schedules", name), document, if_match=stored.get("etag", etags.ABSENT))


@schedule.command(name="list")
@click.option("--flow", metavar="NAME", help="Only this flow's.")
@with_api
def list_(api: "Remote", flow: str | None) -> Any:
    """List the schedules, with their next ticks and what the last one did."""
    return list(api.items("schedules", flow=flow))


@schedule.command()
@click.argument("name")
@with_api
def delete(api: "Remote", name: str) -> Any:
    """Delete a schedule. Its runs stay."""
    return api.call("DELETE", route("schedules", name))
