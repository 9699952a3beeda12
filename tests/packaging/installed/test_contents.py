"""What the .deb files hold. This is all that is checked of an architecture that the machine cannot run."""

import subprocess

import pytest

from sonic_fabric_agent.cli.main import fabricctl

from .machine import deb

ELF_MACHINES = {"amd64": 62, "arm64": 183}


@pytest.fixture(scope="module", params=ELF_MACHINES)
def architecture(request):
    return request.param


@pytest.fixture(scope="module")
def files(architecture, tmp_path_factory):
    folder = tmp_path_factory.mktemp(architecture)
    subprocess.run(["dpkg-deb", "--extract", deb(architecture), folder], check=True)
    return folder


def test_lintian_reports_no_errors(architecture):
    done = subprocess.run(["lintian", "--fail-on=error", deb(architecture)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_compiled_modules_suit_the_processor_and_both_pythons(architecture, files):
    modules = list(files.rglob("*.so"))
    assert {int.from_bytes(path.read_bytes()[18:20], "little") for path in modules} == {ELF_MACHINES[architecture]}
    older, newer = ({path.name.replace(tag, "") for path in modules if tag in path.name} for tag in ("-311-", "-313-"))
    assert older == newer
    assert any(name.startswith("cygrpc") for name in older)


def test_nothing_goes_where_the_hosts_python_looks(files):
    assert {path.name for path in (files / "usr/lib").iterdir()} <= {"sonic-fabric-agent", "systemd"}
    assert not (files / "usr/local").exists()
    assert not (files / "usr/lib/sonic-fabric-agent/sonic_fabric_agent/lab").exists()


def test_every_command_has_a_man_page_and_there_is_a_sample(files):
    pages = {path.name for path in files.glob("usr/share/man/man?/*")}
    assert pages >= {"sonic-fabric-agent.8.gz", "fabricctl.1.gz", *(f"fabricctl-{c}.1.gz" for c in fabricctl.commands)}
    assert "#top_spine = false" in (files / "usr/share/doc/sonic-fabric-agent/examples/agent.toml").read_text()
