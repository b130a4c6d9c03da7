"""`stepweave runs …`"""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stepweave.cli import connect
from stepweave.cli.connect import route, with_api
from stepweave.cli.options import data_option, tools_option, url_option

if TYPE_CHECKING:
    from stepweave.cli.remote import Remote

id_argument = click.argument("id")
_STATUSES = ("running", "waiting", "succeeded", "failed", "aborted")
_ITERATION_STATUSES = ("pending", "running", "waiting", "succeeded", "recovered", "failed", "cancelled")


@click.group()
def runs() -> None:
    """Find, read, abort and retry runs."""


@runs.command(name="list")
@click.option("--flow", metavar="NAME")
@click.option("--status", type=click.Choice(_STATUSES, case_sensitive=False))
@click.option("--label", metavar="KEY:VALUE", multiple=True, help="Repeat it for runs that have them all.")
@click.option("--channel", metavar="NAME", help="With --address: the runs of that conversation.")
@click.option("--address")
@click.option("--since", metavar="TIME", help="As 2026-03-01 or 2026-03-01T09:00+01:00. Without an offset it is UTC.")
@click.option("--until", metavar="TIME")
@click.option("--sub-flows", is_flag=True, help="Include runs that another run started.")
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True)
@with_api
def list_(api: "Remote", label: tuple[str, ...], sub_flows: bool, limit: int, **filters: str | None) -> Any:
    """List runs, newest first."""
    from stepweave.cli.output import say

    found = list(islice(api.items("runs", label=list(label) or None, roots=not sub_flows, **filters), limit + 1))
    if len(found) > limit:
        say(f"More than {limit} runs match. Raise --limit to see them.", "yellow")
    return found[:limit]


@runs.command()
@id_argument
@with_api
def show(api: "Remote", id: str) -> Any:
    """Print a run, with its nodes."""
    return api.call("GET", route("runs", id))


@runs.command()
@id_argument
@click.argument("node")
@click.option("--status", type=click.Choice(_ITERATION_STATUSES, case_sensitive=False))
@click.option("--path", help="For a loop inside another: the outer iteration's path.")
@click.option("--route", "kind_route", metavar="KEY", help="For a looping router: the key of a kind's route.")
@with_api
def iterations(api: "Remote", id: str, node: str, status: str | None, path: str | None, kind_route: str | None) -> Any:
    """List the items of a loop or map, each with its nodes."""
    return list(api.items(route("runs", id, "nodes", node, "iterations"), status=status, path=path, route=kind_route))


@runs.command()
@id_argument
@with_api
def abort(api: "Remote", id: str) -> Any:
    """End a run and its sub-flows."""
    return api.call("POST", route("runs", id, "abort"), repeatable=True)


@runs.command()
@id_argument
@click.option("--version", type=click.IntRange(1), metavar="N", help="The version of the flow to retry on.")
@click.option("--only-failed", is_flag=True, help="Keep all that finished, and redo recovered failures too.")
@tools_option
@url_option
@data_option
def retry(id: str, version: int | None, only_failed: bool, tools: Path | None, url: str | None, data: Path) -> None:
    """Run again what failed or has changed, and print the new run once it has ended or is waiting.

    The exit code is 1 if that run fails or is aborted.
    """
    from stepweave.cli.output import print_json, reserve_stdout, say

    reserve_stdout()
    with connect.api(url, data, tools) as api:
        run = api.call("POST", route("runs", id, "retry"), {"version": version, "only_failed": only_failed})
        say(f"Started run {run['id']}.", "dim")
        # Without --url this process is the runner, so it must stay.
        while run["status"] == "running":
            run = api.call("GET", route("runs", run["id"]), wait_seconds=25)
    print_json(run)
    if run["status"] in ("failed", "aborted"):
        raise SystemExit(1)
