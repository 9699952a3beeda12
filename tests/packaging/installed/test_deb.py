"""The .deb on a lone top spine, which is told to found a fabric."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.lab.helpers import AGENT, eventually

from .machine import ROOT, SUITES, VERSION, deb, machine

FACTORY_ASN = "65100"
INSTALL = "dpkg --install /root/agent.deb"


@pytest.fixture(params=SUITES)
def fresh(request, tmp_path):
    with machine(tmp_path, request.param) as switch:
        switch.boot()
        yield switch


def found_fabric(switch):
    switch.run(f"{INSTALL}; fabricctl key new | fabricctl key install; fabricctl spine on")
    eventually(lambda: view(switch).get("layer"), 0)
    switch.run("fabricctl found --yes")
    return ready(switch)


def view(switch):
    shown = switch.attempt("fabricctl switches -o json").stdout
    return json.loads(shown)["switches"][0] if shown else {}


def ready(switch):
    """Waits for that, and returns who the switch is."""
    eventually(lambda: view(switch).get("state"), "ready")
    seen = view(switch)
    identity = {field: str(seen[field]) for field in ("chassis_id", "asn", "loopback_v4", "loopback_v6", "subnet_v4")}
    return identity | {"key": switch.run("fabricctl key fingerprint")}


def bgp_starts(switch):
    return switch.run("cat /run/bgp-starts").split()


def unit(switch, field):
    return switch.run(f"systemctl show --value --property={field} {AGENT}")


def config_db(switch):
    return switch.run("redis-cli -n 4 keys '*|*' | sort | sed 's/^/HGETALL /' | redis-cli -n 4")


def later_version(switch, folder):
    subprocess.run(["dpkg-deb", "--raw-extract", deb(), folder], check=True)
    control = folder / "DEBIAN/control"
    control.write_text(control.read_text().replace(f"Version: {VERSION}", f"Version: {VERSION}+later"))
    subprocess.run(["dpkg-deb", "-Znone", "--build", folder, switch.root / "root/later.deb"], check=True)
    shutil.rmtree(folder)
    return "/root/later.deb"


def test_install_upgrade_remove_and_purge(fresh, tmp_path):
    identity = found_fabric(fresh)
    starts, rows, pid = [FACTORY_ASN, identity["asn"]], config_db(fresh), unit(fresh, "MainPID")
    assert bgp_starts(fresh) == starts
    assert "Restarting BGP" in fresh.run(f"journalctl SYSLOG_FACILITY=3 _TRANSPORT=syslog PRIORITY=6 -t {AGENT}")
    assert complete(fresh, "fabricctl", "spi") == "spine"
    assert complete(fresh, AGENT, "--fol") == "--folder"

    fresh.run(f"dpkg --install {later_version(fresh, tmp_path / 'later')}")
    assert unit(fresh, "MainPID") not in (pid, "0")
    assert ready(fresh) == identity

    fresh.run(f"dpkg --remove {AGENT}")
    assert unit(fresh, "ActiveState") == "inactive"
    assert not (fresh.root / "usr/lib/sonic-fabric-agent").exists()
    stored = fresh.run("sha256sum /host/fabric-agent/*")
    fresh.run("config-setup backup; test ! -e /host/old_config/sonic-fabric-agent.deb")

    assert "Keeping /host/fabric-agent" in fresh.run(f"dpkg --purge {AGENT}")
    assert fresh.run("find /etc /usr /var/lib -name '*fabric-agent*' -o -name 'fabricctl*'") == ""
    assert fresh.run("sha256sum /host/fabric-agent/*") == stored
    assert config_db(fresh) == rows

    fresh.run(INSTALL)
    assert ready(fresh) == identity
    assert (config_db(fresh), bgp_starts(fresh)) == (rows, starts)


def complete(switch, command, word):
    switch.write(
        "/root/complete",
        f""". /usr/share/bash-completion/completions/{command}
        COMP_WORDS=({command} {word}) COMP_CWORD=1
        $(complete -p {command} | sed 's/.*-F //; s/ .*//') {command} {word}
        echo "${{COMPREPLY[@]}}"
        """,
    )
    return switch.run("bash /root/complete")


def test_the_unit(fresh):
    fresh.run("systemctl restart bgp; systemctl restart bgp")  # which uses up its start limit
    identity = found_fabric(fresh)
    asn = identity["asn"]
    assert bgp_starts(fresh) == [FACTORY_ASN] * 3 + [asn]

    # A reboot loads the factory rows, and BGP must never see them.
    fresh.power_off()
    fresh.boot()
    assert (ready(fresh), bgp_starts(fresh)) == (identity, [asn])

    # So does `config reload`.
    fresh.run("systemctl stop sonic.target")
    eventually(lambda: unit(fresh, "ActiveState"), "inactive")
    fresh.run("config-setup boot; systemctl restart sonic.target; systemctl start bgp")
    assert (ready(fresh), bgp_starts(fresh)) == (identity, [asn, asn])

    # When CONFIG_DB is not ready, BGP starts all the same, and the agent catches up later.
    fresh.run(f"systemctl stop sonic.target bgp {AGENT}; systemctl reset-failed bgp; config-setup boot")
    fresh.run("redis-cli -n 4 set CONFIG_DB_INITIALIZED 0; systemctl start sonic.target; systemctl start bgp")
    assert (unit(fresh, "ActiveState"), unit(fresh, "NRestarts")) == ("active", "0")
    fresh.run("redis-cli -n 4 set CONFIG_DB_INITIALIZED 1")
    assert (ready(fresh), bgp_starts(fresh)) == (identity, [asn, asn, FACTORY_ASN, asn])

    # The watchdog is fed, and replaces an agent that hangs.
    fed = unit(fresh, "WatchdogTimestampMonotonic")
    eventually(lambda: unit(fresh, "WatchdogTimestampMonotonic") != fed)
    assert unit(fresh, "WatchdogUSec") == "1min"
    fresh.write(f"/etc/systemd/system/{AGENT}.service.d/quick.conf", "[Service]\nWatchdogSec=15\n")
    fresh.run(f"systemctl daemon-reload; systemctl restart {AGENT}; kill -STOP $(systemctl show -P MainPID {AGENT})")
    eventually(lambda: unit(fresh, "NRestarts"), "1")
    assert ready(fresh) == identity


def test_our_libraries_come_first_and_sonics_are_found(fresh):
    site = fresh.run("python3 -c 'import site; print(site.getsitepackages()[0])'")
    for module in ("grpc", "google", "google/protobuf", "netaddr", "pyroute2", "redis", "click", "cryptography"):
        fresh.write(f"{site}/{module}/__init__.py", f"raise SystemExit('the host has its own {module}')")
    fresh.write(f"{site}/protobuf-nspkg.pth", "import sys, types; sys.modules['google'] = types.ModuleType('google')\n")
    fresh.write(f"{site}/sonic_py_common/multi_asic.py", "def is_multi_asic(): return True")
    fresh.run(INSTALL)
    eventually(lambda: "more than one ASIC" in str(view(fresh).get("reason")))


def test_the_agent_outlives_an_image_upgrade_to_another_python(tmp_path):
    with machine(tmp_path, "bookworm") as old, machine(tmp_path, "trixie") as new:
        old.boot()
        identity = found_fabric(old)
        old.run("config-setup backup")
        old.power_off()
        (old.root / "host").replace(new.root / "host")
        new.boot()
        assert (ready(new), bgp_starts(new)) == (identity, [identity["asn"]])
        assert new.run(f"dpkg --verify {AGENT}; systemctl is-enabled {AGENT}") == "enabled"
        new.run("config-setup backup; dpkg-deb --info /host/old_config/sonic-fabric-agent.deb")  # and the next one


@pytest.mark.parametrize(
    ("serials", "top_spine"), [("SN-0002 SN-0001 SN-0003", True), ("SN-0002 SN-0003 SN-0004", False)]
)
def test_the_ztp_script(tmp_path, serials, top_spine):
    profile = json.loads((ROOT / "examples/ztp/ztp.json").read_text())["ztp"]
    package, key = (file["url"]["destination"] for file in profile["01-download"]["files"])
    with machine(tmp_path, "bookworm") as switch:
        switch.boot()
        secret = subprocess.check_output([sys.executable, "-m", "sonic_fabric_agent.cli.main", "key", "new"], text=True)
        switch.write("/root/fabric.key", secret)
        shutil.copy(ROOT / "examples/ztp/install-fabric-agent", switch.root / "root")
        switch.run(f"install -D /root/agent.deb {package}; install /root/fabric.key {key}")
        switch.run(f"/root/install-fabric-agent {serials}; test ! -e {key}")
        assert (switch.root / "host/fabric-agent/fabric.key").read_text() == secret
        assert ("is a top spine, one of 3" in switch.run(f"{AGENT} --check")) == top_spine
        eventually(lambda: view(switch).get("state"), "waiting")  # without a key it is held


def test_show_gets_its_plugin(fresh):
    plugin = fresh.write("/usr/local/lib/python3.11/dist-packages/show/plugins/__init__.py", "").with_name(
        "sonic_fabric_agent.py"
    )
    assert "def register" in fresh.run(f"{INSTALL}; cat /{plugin.relative_to(fresh.root)}")
    fresh.run(f"dpkg --remove {AGENT}")
    assert not plugin.is_symlink()


def test_show_techsupport_gets_the_agents_state_without_the_key(fresh):
    found_fabric(fresh)
    plugin = "/usr/local/bin/debug-dump/sonic-fabric-agent"
    assert fresh.run("find /usr/local/bin/debug-dump -type f -executable").strip() == plugin  # as generate_dump does
    dump = fresh.run(plugin)
    assert json.loads(dump)["fabric"]["local"]["state"] == "ready"
    assert fresh.run("cat /host/fabric-agent/fabric.key").split("-")[1] not in dump
    fresh.run(f"dpkg --remove {AGENT} && test ! -e {plugin}")
