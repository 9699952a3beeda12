"""The project as pip installs it, from a wheel and from a git URL, runs a lab away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.lab.helpers import AGENT, TIMEOUT, new_lab

ROOT = Path(__file__).parents[2]
PACKAGE = "sonic_fabric_agent"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def wheel(source):
    run(sys.executable, "-m", "build", "--no-isolation", source)  # by way of the source distribution
    return next(source.glob("dist/*.whl"))


def git_url(source):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.net")
    for step in (("init",), ("add", "."), (*identity, "commit", "--message=test")):
        run("git", "-C", source, *step)
    return f"git+{source.as_uri()}"


@pytest.mark.lab
@pytest.mark.parametrize("requirement", [wheel, git_url])
def test_an_installed_copy_runs_a_lab(requirement, tmp_path):
    source, home = tmp_path / "source", tmp_path / "venv"
    shutil.copytree(ROOT / PACKAGE, source / PACKAGE, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    expected = files(source / PACKAGE)

    venv.create(home, symlinks=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": home}))
    # Our libraries, to save installing them again. Their own .pth files, which lead to the checkout, are not read.
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    pip = (home / "bin/python", "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation")
    run(*pip, "--ignore-installed", requirement(source), cwd=home)
    shutil.rmtree(source)
    assert files(site / PACKAGE) == expected

    with new_lab() as lab:
        away = {"cwd": home, "env": {"PATH": os.defpath, "FABRIC_LAB": lab.name}}
        fabric_lab = home / "bin/fabric-lab"
        run(fabric_lab, "up", "--spines=1", "--leaves=1", f"--timeout={TIMEOUT}", **away)
        assert "were answered" in run(fabric_lab, "ping", **away)
        agent = lab.systemctl("leaf1", "show", AGENT)["MainPID"]
        python = run(fabric_lab, "exec", "leaf1", "--", "cat", f"/proc/{agent}/cmdline", **away).partition("\0")[0]
        where = run(
            fabric_lab, "exec", "leaf1", "--", python, "-c", f"import {PACKAGE} as p; print(p.__file__)", **away
        )
        assert Path(where.strip()).is_relative_to(site)
