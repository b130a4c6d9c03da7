"""`stepweave serve`: the server for a machine of your own."""

import logging
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from pathlib import Path
from typing import Any

import click

from stepweave.cli.options import data_option, tools_option
from stepweave.server.options import Options, strong_key

log = logging.getLogger("stepweave.server")

_DAY = 86_400


def _networks(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> tuple[IPv4Network | IPv6Network, ...]:
    try:
        return tuple(ip_network(one.strip()) for text in given for one in text.split(","))
    except ValueError as error:
        raise click.BadParameter(f"{error}. Give an address, or a range such as 10.0.0.0/8.") from None


def _number(name: str, least: int, default: int, help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(name, type=click.IntRange(least, 365 * _DAY), metavar="N", default=default, help=help)


@click.command(context_settings={"show_default": True})
@click.option("--host", metavar="ADDRESS", default="127.0.0.1", help="Where to listen. 0.0.0.0 is everywhere.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 takes a free one.")
@tools_option
@data_option
@click.option(
    "--trusted-proxy",
    "proxies",
    metavar="ADDRESS",
    multiple=True,
    callback=_networks,
    help="Believe X-Forwarded-For, -Proto and -Host from this address or range. It can be repeated.",
)
@_number("--max-connections", 10, 1000, "Past this many, the client that has kept the server waiting longest goes.")
@_number("--header-seconds", 1, 10, "How long a client has to send a request's headers.")
@_number("--body-seconds", 1, 60, "How long a client has to send a body, or to take an answer.")
@_number("--grace-seconds", 0, 30, "How long calls under way get to finish at a stop.")
@_number("--prune-seconds", 0, 3600, "The time between prunes of old runs and records. 0 turns them off.")
@click.option("--access-log", is_flag=True, help="Log every request, and not only those that fail with a 500.")
def serve(host: str, port: int, tools: Path | None, data: Path, max_connections: int, **chosen: Any) -> None:
    """Serve the API and the Studio in production, with JSON logs on stdout, metrics and pruning.

    The admin key comes from STEPWEAVE_API_KEY. It uses the Postgres in STEPWEAVE_DATABASE_URL, or the embedded one.
    """
    key = strong_key(os.environ, "STEPWEAVE_API_KEY", required=True)

    from stepweave.cli.output import reserve_stdout
    from stepweave.cli.sources import worker_tools
    from stepweave.engine import local
    from stepweave.server import logs
    from stepweave.server.running import listen, run_server, url_of
    from stepweave.settings import PUBLIC_URL, Settings
    from stepweave.tools.toolbox import project_tools_file

    options = Options(
        connections=max_connections,
        metrics_key=strong_key(os.environ, "STEPWEAVE_METRICS_KEY", required=False),
        forwarded_url=Settings.read(os.environ).public_url is None,
        **chosen,
    )
    logs.write_json(reserve_stdout())
    with suppress(KeyboardInterrupt), listen(host, port) as listener, ExitStack() as stack:
        box, url = stack.enter_context(worker_tools(tools or project_tools_file(Path.cwd()))), url_of(listener)
        engine = stack.enter_context(local(tools=box, data=data, resume="all", url=url))
        if options.forwarded_url and (options.proxies or not ip_address(listener.getsockname()[0]).is_loopback):
            log.warning("%s is not set, so the links that runs send to people will start with %s.", PUBLIC_URL, url)
        log.info("Stepweave serves %s", url, extra={"fields": {"url": url}})
        run_server(listener, engine, key, options)
    log.info("Stopped.")
