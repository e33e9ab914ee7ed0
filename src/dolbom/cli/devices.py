"""`dolbom device`."""

from typing import Annotated

import typer

from dolbom.cli.options import Data, Lang, Out
from dolbom.cli.service import operator

app = typer.Typer(help="Residents' phones, home sensors and bands.")


@app.command()
def add(
    person: Annotated[str, typer.Argument(help="A resident's id.")],
    consent: Annotated[str, typer.Option(help="Who agreed, and on what basis. Needed unless it is on record.")] = "",
    kind: Annotated[
        str, typer.Option(help="phone records consent to location, home and band to health data, and any to both.")
    ] = "any",
    name: Annotated[str, typer.Option(help="What staff call it.")] = "",
    topic: Annotated[str | None, typer.Option(help="The MQTT topic at or under which it publishes.")] = None,
    data: Data = None,
    lang: Lang = None,
) -> None:
    """Give a resident a device, and print the path that it posts to. The path is shown only once."""
    from dolbom.cli import terminal

    with terminal.command():
        viewer = operator(data)
        from dolbom.service.registry import devices

        paired = devices.add(viewer, person, kind=kind, name=name, topic=topic, agreed=consent)
    typer.echo(paired.path)


@app.command("list")
def list_(out: Out = None, data: Data = None, lang: Lang = None) -> None:
    """Each device, when it was last heard, and how many of its messages were unusable."""
    from dolbom.cli.service import export

    export("devices", out, None, data)


@app.command()
def revoke(
    device: Annotated[int, typer.Argument(help="Its id in `device list`.")], data: Data = None, lang: Lang = None
) -> None:
    """Take no more messages from a device."""
    from dolbom.cli import terminal

    with terminal.command():
        viewer = operator(data, create=False)
        from dolbom.service.registry import devices

        devices.revoke(viewer, device)
