"""The fabric as a picture: in the terminal, for Graphviz, and as a web page."""

import click

from ..output import output_option_with, show
from ..target import Target
from .dot import as_dot
from .page import as_page
from .picture import Picture
from .terminal import as_text


@click.command()
@output_option_with("dot", "html")
@click.pass_obj
def topology(target: Target, output: str) -> None:
    """Draw the fabric by layer, with faults marked.

    -o dot is for Graphviz and for `check --cabling`. -o html is one self-contained page.
    """
    with target.connect() as client:
        picture = Picture(client.fabric().switches)
    if output in ("dot", "html"):
        click.echo(as_dot(picture) if output == "dot" else as_page(picture))
        return
    keys = "name", "chassis_id", "layer", "role", "state", "reason", "drained"
    switches = [{key: getattr(switch, key) for key in keys} for switch in picture.switches.values()]
    show({"switches": switches, "links": picture.cables, "faults": picture.faults}, output, lambda: as_text(picture))
