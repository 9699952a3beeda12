"""The command that draws the fabric."""

from datetime import UTC, datetime

import click

from ..drawing.dot import as_dot
from ..drawing.page import as_page
from ..drawing.picture import Picture
from ..drawing.svg import as_svg
from ..drawing.terminal import as_text
from ..output import output_option_with, show
from ..target import Target


@click.command()
@output_option_with("dot", "html", "svg")
@click.pass_obj
def topology(target: Target, output: str) -> None:
    """Draw the fabric by layer, with faults marked.

    -o dot is for Graphviz and for `check --cabling`. -o html is one self-contained page, and -o svg its picture.
    """
    with target.connect() as client:
        picture = Picture(client.fabric().switches)
    if output in ("dot", "html", "svg"):
        at = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
        click.echo(as_dot(picture) if output == "dot" else (as_page if output == "html" else as_svg)(picture, at))
        return
    keys = "name", "chassis_id", "layer", "role", "state", "reason", "drained"
    switches = [{key: getattr(switch, key) for key in keys} for switch in picture.switches.values()]
    show({"switches": switches, "links": picture.cables, "faults": picture.faults}, output, lambda: as_text(picture))
