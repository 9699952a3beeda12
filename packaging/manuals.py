"""Writes man pages and bash completion into a folder, from the commands' own definitions."""

import sys
from importlib.metadata import version
from pathlib import Path

import shtab
from argparse_manpage.manpage import Manpage
from click.shell_completion import BashComplete
from click_man.core import write_man_pages

from sonic_fabric_agent.cli.main import fabricctl
from sonic_fabric_agent.daemon.main import command_line

man, completions = Path(sys.argv[1], "man"), Path(sys.argv[1], "completions")
man.mkdir(exist_ok=True)
completions.mkdir(exist_ok=True)
release = version("sonic-fabric-agent")

write_man_pages("fabricctl", fabricctl, version=release, target_dir=str(man))
(completions / "fabricctl").write_text(BashComplete(fabricctl, {}, "fabricctl", "_FABRICCTL_COMPLETE").source())

agent = command_line()
page = Manpage(agent)
page.section, page.source, page.manual = 8, f"{agent.prog} {release}", "System Manager's Manual"
page.description = "SONiC leaf-spine fabric that addresses itself"
(man / f"{agent.prog}.8").write_text(str(page))
(completions / agent.prog).write_text(shtab.complete(agent, "bash"))
