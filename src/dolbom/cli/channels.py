"""`dolbom channel`."""

import sys
from typing import Annotated

import typer

from dolbom.cli import terminal
from dolbom.cli.options import Data, Out
from dolbom.cli.service import operator
from dolbom.words import phrase, say

NOT_SENT = 1


def add(
    name: Annotated[str, typer.Argument(help="What staff call it.")],
    url: Annotated[
        str | None,
        typer.Argument(
            help="solapi://KEY:SECRET@SENDER, or an Apprise URL with {phone}, {phone_international} or {email} in "
            "it. With none it is shared, like a chat room. "
            "Leave it out to be asked, which keeps its password out of the shell's history."
        ),
    ] = None,
    data: Data = None,
) -> None:
    """Add a way to send."""
    if url is None:
        asked = say(phrase("staff.channel_url"))
        url = typer.prompt(asked, hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.readline()
    with operator(data, create=True) as viewer:
        from dolbom.service.alerts import setup

        setup.add_channel(viewer, name, url)


def list_(out: Out = None, data: Data = None) -> None:
    """Each channel, and the address that it needs. URLs are never shown."""
    import polars as pl

    with operator(data) as viewer:
        from dolbom.service.alerts import channels, setup

        rows = [channels.described(it) for it in setup.all_channels(viewer)]
    terminal.deliver(pl.DataFrame(rows, ["id", "name", "enabled", "service", "needs"]), out)


def remove(name: Annotated[str, typer.Argument(help="Its name in `channel list`.")], data: Data = None) -> None:
    """Send no more by a channel."""
    from dolbom.tables import pick

    with operator(data) as viewer:
        from dolbom.service.alerts import setup

        setup.remove_channel(viewer, pick({it.name: it.pk for it in setup.all_channels(viewer)}, name, "NAME"))


def test(
    user: Annotated[str | None, typer.Option(help="Who gets it. Default: the shared channels.")] = None,
    data: Data = None,
) -> None:
    """Send a test message by every channel that reaches them, and show what became of each."""
    with operator(data) as viewer:
        from dolbom.service import accounts
        from dolbom.service.alerts import setup
        from dolbom.service.registry import exporting

        sent = setup.send_test_now(viewer, None if user is None else accounts.named(viewer, user))
        rows = exporting.listing(sent, ("channel__name", "address", "state", "error"))
    terminal.deliver(rows, None)
    if set(rows["state"]) != {"sent"}:
        raise typer.Exit(NOT_SENT)
