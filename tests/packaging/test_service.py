"""The agent as a service: what it tells systemd, and how it goes on after a failure."""

import logging
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.daemon import retry
from sonic_fabric_agent.daemon.systemd import Systemd
from sonic_fabric_agent.sonic import host

AGENT = "from sonic_fabric_agent.daemon.main import main; main()"
IMPATIENT = "from sonic_fabric_agent.daemon import start_order; start_order.RESTORE_TIMEOUT = 0\n"
FAILS_ONCE = """
from sonic_fabric_agent.runtime.runtime import Runtime
step = Runtime.step
def fail(*_):
    Runtime.step = step
    raise KeyError("oops")
Runtime.step = fail
"""


@pytest.fixture
def systemd(tmp_path, monkeypatch):
    """Gives a function that waits for the next status that comes with READY."""
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind("notify")
        listener.settimeout(120)
        monkeypatch.setenv("NOTIFY_SOCKET", "notify")

        def status():
            while (message := listener.recv(4096).decode()) == "WATCHDOG=1":
                pass
            assert message.startswith("READY=1\nSTATUS=")
            return message.removeprefix("READY=1\nSTATUS=")

        yield status


@contextmanager
def agent(before, *options):
    """With no network and no Redis, and with its log on standard error."""
    code = f"from sonic_fabric_agent.daemon import logs; logs.SYSLOG_SOCKET = 'absent'\n{before}{AGENT}"
    command = ["unshare", "--net", sys.executable, "-c", code, "--folder=.", "--socket=admin.sock", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def stopped(process):
    process.terminate()
    log = process.communicate(timeout=120)[1]
    assert process.returncode == 0, log
    return log


@pytest.mark.lab
def test_an_unexpected_exception_is_logged_and_the_same_process_goes_on(systemd):
    with agent(IMPATIENT + FAILS_ONCE) as process:
        assert systemd() == "Failed with KeyError: 'oops'."
        assert systemd() == "Running"  # although Redis never answers
        assert "Traceback" in stopped(process)


@pytest.mark.lab
def test_a_service_waits_for_a_mistake_to_be_corrected(systemd, tmp_path):
    (tmp_path / "agent.toml").write_text("top_spin = true")
    with agent(IMPATIENT, "--service") as process:
        assert "Did you mean top_spine?" in systemd()
        (tmp_path / "corrected").write_text("top_spine = true")
        (tmp_path / "corrected").replace(tmp_path / "agent.toml")
        assert systemd() == "Running"
        assert stopped(process).count("Did you mean") == 1


@pytest.mark.lab
def test_a_waiting_service_stops_cleanly(systemd, tmp_path):
    (tmp_path / "agent.toml").write_text("top_spin = true")
    with agent("", "--service") as process:
        systemd()
        assert "Traceback" not in stopped(process)


@pytest.mark.lab
def test_by_hand_a_mistake_on_a_first_start_ends_it(systemd, tmp_path):
    (tmp_path / "agent.toml").write_text("top_spin = true")
    with agent("") as process:
        assert "Did you mean top_spine?" in process.communicate(timeout=120)[1]
        assert process.returncode == 2


def test_pauses_grow_and_a_repeated_failure_is_logged_once(monkeypatch, caplog):
    pauses = []
    monkeypatch.delenv("NOTIFY_SOCKET", raising=False)
    monkeypatch.setattr(retry.time, "sleep", pauses.append)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def work():
        if len(pauses) < 7:
            raise Refused("The port is taken.")

    with caplog.at_level(logging.ERROR):
        retry.keep_trying(work, Systemd())
    assert pauses == [1, 2, 4, 8, 16, 16, 16]
    assert caplog.messages == ["The port is taken. Trying again until it works."]


def test_commands_that_we_run_cannot_speak_for_us(systemd):
    Systemd()
    assert "NOTIFY_SOCKET" not in os.environ


def test_a_host_command_gives_its_output_or_the_cause():
    assert host.run_on_host("sh", "-c", "echo shown; echo noise >&2", timeout=60) == "shown\n"
    with pytest.raises(OSError, match=r"^sh: no such unit$"):
        host.run_on_host("sh", "-c", "echo no such unit >&2; exit 1", timeout=60)
    with pytest.raises(OSError, match=r"^sleep did not answer$"):
        host.run_on_host("sleep", "60", timeout=0.05)


def test_a_container_without_the_bus_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("FABRIC_AGENT_IN_CONTAINER", "1")
    monkeypatch.setattr(host, "SYSTEM_BUS", f"unix:path={tmp_path}/absent")
    with pytest.raises(OSError, match="the host's systemd cannot be asked through /var/run/dbus"):
        host.run_on_host("true", timeout=60)
