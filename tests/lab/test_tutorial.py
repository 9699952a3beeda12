"""Each command of docs/tutorial.md prints what the page shows."""

import re
import shlex
import subprocess
import time

import pytest

from .helpers import EXAMPLES, TIMEOUT, fabric_lab, new_lab

pytestmark = pytest.mark.lab

ROOT = EXAMPLES.parent
VARYING = r"lab '.*'|\b[0-9a-f]{16}\b|\b42083\d+|\b100\.(64|127)\.[\d.]+|[\d.]+ ?(s|ms|%)(?!\w)"
ONLY_LOOKING = {"status", "switches", "routes", "trace", "ping"}


def steps():
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    return [step.partition("\n")[::2] for step in re.split(r"(?m)^\$ ", "".join(blocks))[1:]]


def lines(text):
    return [" ".join(re.sub(VARYING, "#", line).split()) for line in text.splitlines()]


def shows(printed, shown):
    pattern = "".join("(.*\n)*" if line == "..." else re.escape(line) + "\n" for line in lines(shown))
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in lines(printed)))


def run(lab, words):
    if words[0] != "fabric-lab":
        return subprocess.run(words, cwd=ROOT, capture_output=True, text=True).stdout
    done = fabric_lab(lab, *words[1:], cwd=ROOT)
    return done.stderr + done.stdout


def test_the_tutorial_is_true():
    assert len(steps()) > 10
    with new_lab() as lab:
        for command, shown in steps():
            words, deadline = shlex.split(command), time.monotonic() + TIMEOUT / 3
            while not shows(printed := run(lab, words), shown):
                assert ONLY_LOOKING & {*words} and time.monotonic() < deadline, f"{command}\n{printed}"
                time.sleep(1)
