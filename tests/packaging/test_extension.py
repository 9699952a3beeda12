"""The extension's manifest and command-line plugins."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from sonic_fabric_agent.cli.commands import SECTIONS

EXTENSION = Path(__file__).parents[2] / "packaging/extension"
PLUGINS = {"show": EXTENSION.parent / "show.py", "config": EXTENSION / "config.py"}
NO_PARSER = "SONiC's sonic_package_manager is on no package index; put it on PYTHONPATH to run this"
HOST_COMMAND = """
import click, runpy, sys
cli = click.Group(commands=[click.Group("fabric", [click.Command("counters", callback=lambda: print("own"))])])
runpy.run_path(sys.argv.pop(1))["register"](cli)
cli()
"""


def leaves(tree, path=()):
    if not isinstance(tree, dict):
        return {path: [tree] if isinstance(tree, str) else tree}
    return {place: leaf for key, branch in tree.items() for place, leaf in leaves(branch, (*path, key)).items()}


def test_sonic_reads_every_field_of_the_manifest():
    parser = pytest.importorskip("sonic_package_manager.manifest", reason=NO_PARSER)
    written = json.loads((EXTENSION / "manifest.json").read_text().replace("@VERSION@", "1.2.3"))
    # The parser drops a field that it does not know, without a word.
    assert leaves(written).items() <= leaves(parser.Manifest.marshal(written).unmarshal()).items()


@pytest.fixture
def host(tmp_path):
    """Runs a `show` or `config` line on a host whose docker prints its arguments and input, and exits with 7."""
    (tmp_path / "docker").write_text('#!/bin/sh\necho "$@"\ncat\nexit 7\n')
    (tmp_path / "docker").chmod(0o755)

    def run(line, input=""):
        command, *arguments = line.split()
        return subprocess.run(
            [sys.executable, "-c", HOST_COMMAND, PLUGINS[command], *arguments],
            env=os.environ | {"PATH": f"{tmp_path}:{os.defpath}"},
            input=input,
            capture_output=True,
            text=True,
        )

    return run


@pytest.mark.parametrize(
    ("line", "passed"),
    [
        ("show fabric-agent", "status"),
        ("show fabric-agent switch leaf1 -o json", "switch leaf1 -o json"),
        ("show fabric-agent links --help", "links --help"),
        ("show fabric", "status"),
        ("show fabric switch leaf1 -o json", "switch leaf1 -o json"),
        ("config fabric-agent spine on --count 3", "spine on --count 3"),
        ("config fabric-agent --help", "--help"),
        ("config fabric-agent some-later-command -y", "some-later-command -y"),
    ],
)
def test_a_plugin_passes_on_arguments_input_and_exit_status(host, line, passed):
    container = json.loads((EXTENSION / "manifest.json").read_text())["service"]["name"]
    done = host(line, input="typed")
    assert (done.returncode, done.stdout) == (7, f"exec --interactive {container} fabricctl {passed}\ntyped")


def test_show_keeps_sonics_own_commands_and_prefers_the_packages_fabricctl(host, tmp_path):
    assert host("show fabric counters").stdout == "own\n"
    (tmp_path / "docker").rename(tmp_path / "fabricctl")
    assert host("show fabric links").stdout == "links\n"


def test_show_changes_nothing(host):
    done = host("show fabric-agent spine on")
    assert (done.returncode, done.stdout) == (2, "")
    assert "switches" in done.stderr


def test_show_offers_every_command_that_only_looks():
    offered = runpy.run_path(str(PLUGINS["show"]))["LOOKING"]
    assert set(offered) == {"doctor", "selftest", *SECTIONS["Looking"]}
