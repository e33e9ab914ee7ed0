"""The commands that run the server, and fill and empty its database."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dolbom.cli import terminal
from dolbom.cli.files import checked, pairs
from dolbom.cli.options import Columns, Cumulative, Data, Out
from dolbom.words import phrase, say

if TYPE_CHECKING:
    from dolbom.service.access import Viewer


@contextmanager
def operator(data: Path | None, *, create: bool = False) -> Iterator["Viewer"]:
    """A command on the data folder, by whoever is at the terminal. No model can be imported before this."""
    from dolbom.service.disk import refusing_when_full
    from dolbom.service.startup import open_folder

    with terminal.command(), refusing_when_full():
        open_folder(data, create=create)
        from dolbom.service.access import Viewer

        yield Viewer.operator()


def serve(
    data: Data = None,
    port: Annotated[int | None, typer.Option(help="The port. Default: 8000.")] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on. Default: this machine alone.")] = None,
) -> None:
    """Run the web server, the worker and the MQTT listener."""
    from dolbom.service.startup import choose, open_folder

    def ready(address: str) -> None:
        from dolbom.service.accounts import first_link
        from dolbom.service.config import config

        mode = phrase("cli.connected" if config().connected else "cli.closed_network")
        typer.echo(say(phrase("cli.serving", address=address, folder=config().data, mode=mode)))
        if link := first_link():
            typer.echo(say(phrase("cli.first_user", link=address + link)))

    with terminal.command(bars=False):
        choose(port=port, host=host)
        open_folder(data)
        from dolbom.service import server

        server.serve(ready)


def import_(
    table: Annotated[str, typer.Argument(help="A table's name, such as people, or guardians or consents.")],
    files: Annotated[list[Path], typer.Argument(help="Files, or folders of them.")],
    check: Annotated[bool, typer.Option("--check", help="Only say what would change.")] = False,
    basis: Annotated[str, typer.Option(help="A statutory basis, for people in a log who have given no consent.")] = "",
    replace: Annotated[bool, typer.Option("--replace", help="Remove the table's rows that the files lack.")] = False,
    cumulative: Cumulative = None,
    tz: Annotated[
        str | None, typer.Option(help="The time zone in which times with no zone are read. Default: the server's.")
    ] = None,
    columns: Columns = None,
    data: Data = None,
) -> None:
    """Store a table in the server's database: all of it, or nothing."""
    with operator(data, create=True) as viewer:
        from dolbom.service.registry.importing import load

        (done,) = load(
            viewer,
            {table: files},
            check=check,
            basis=basis,
            replace=replace or None,
            cumulative=cumulative,
            tz=tz,
            columns=pairs(columns, "--column"),
        )
    terminal.tell(phrase("cli.checked" if check else "cli.imported", **done.counts))


def export(
    table: Annotated[str, typer.Argument(help="A table's name, findings and audit among them.")],
    out: Out = None,
    person: Annotated[str | None, typer.Option(help="Only this resident's rows.")] = None,
    data: Data = None,
) -> None:
    """Write a table from the server's database."""
    with operator(data) as viewer:
        from dolbom.service.registry import exporting, rights

        checked(out)
        rows = exporting.worded(rights.readable(viewer, table), exporting.table(viewer, table, person=person))
    terminal.deliver(rows, out, worded=True)
