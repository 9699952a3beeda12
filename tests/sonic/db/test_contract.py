"""What every Database must do, against a real Redis that is reachable only by a Unix socket."""

import json
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest
import redis

from sonic_fabric_agent.sonic.db import key_index, redis_layout
from sonic_fabric_agent.sonic.db.interface import DatabaseDown, Db, Write
from sonic_fabric_agent.sonic.db.redis_db import RedisDatabase

DEADLINE = 30  # only ever reached by a test that fails
LLDP = "LLDP_ENTRY_TABLE"
# Not SONiC's usual numbers, to show that they are looked up.
LAYOUT = {Db.APPL: (3, ":"), Db.CONFIG: (5, "|"), Db.STATE: (9, "|"), Db.ASIC: (7, ":"), Db.COUNTERS: (1, ":")}


class Server:
    def __init__(self, folder):
        self.socket, self.config, self.folder = str(folder / "redis.sock"), folder / "database_config.json", folder
        self.appl, self.conf, self.state, *_ = (
            redis.Redis(unix_socket_path=self.socket, db=number, protocol=2) for number, _ in LAYOUT.values()
        )

    def start(self):
        instance = {"hostname": "127.0.0.1", "port": 0, "unix_socket_path": self.socket}
        databases = {db: {"id": n, "separator": mark, "instance": "redis"} for db, (n, mark) in LAYOUT.items()}
        self.config.write_text(json.dumps({"INSTANCES": {"redis": instance}, "DATABASES": databases, "VERSION": "1.0"}))
        options = ["--port", "0", "--unixsocket", self.socket, "--save", "", "--notify-keyspace-events", "AKE"]
        self.process = subprocess.Popen(["redis-server", *options], cwd=self.folder, stdout=subprocess.PIPE)
        assert any(b"ready to accept connections" in line.lower() for line in self.process.stdout)

    def stop(self):
        with self.process:
            self.process.kill()

    def fill_with_routes(self):
        routes = "for n = 1, ARGV[1] do redis.call('HSET', 'ROUTE_TABLE:' .. n, 'nexthop', 'x') end"
        self.appl.eval(routes, 0, redis_layout.SMALL_DATABASE + 1)

    def scans(self):
        return self.appl.info("commandstats").get("cmdstat_keys", {"calls": 0})["calls"]


class Changes:
    def __init__(self, database, tables):
        self.queue = queue.Queue()
        self.all = {(db, table) for db, names in tables.items() for table in names}
        database.watch(tables, lambda db, table: self.queue.put((db, table)))
        self.expect_all()

    def next(self):
        return self.queue.get(timeout=DEADLINE)

    def expect_all(self):
        assert {self.next() for _ in self.all} == self.all


@pytest.fixture
def server():
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    with tempfile.TemporaryDirectory() as folder:  # tmp_path can be too long for a socket
        server = Server(Path(folder))
        server.start()
        yield server
        server.stop()


@pytest.fixture(params=["redis-py", "swsscommon"])
def backend(request, monkeypatch):
    if request.param == "redis-py":
        backend = RedisDatabase
    else:
        pytest.importorskip("swsscommon.swsscommon", reason="swsscommon comes with SONiC and is on no package index")
        from sonic_fabric_agent.sonic.db.swss_db import SwssDatabase as backend
    for module in (redis_layout, sys.modules[backend.__module__]):
        monkeypatch.setattr(module, "POLL", 0.05)
    return backend


@pytest.fixture
def database(backend, server):
    database = backend(server.config)
    yield database
    database.close()


def test_read_gives_whole_tables_by_their_own_keys(database, server):
    server.conf.hset("INTERFACE|Ethernet0", "NULL", "NULL")
    server.conf.hset("INTERFACE|Ethernet0|fd00::1/126", mapping={"NULL": "NULL", "scope": "global"})
    server.conf.hset("INTERFACE_OTHER|Ethernet4", "a", "b")
    server.appl.hset("INTERFACE:Ethernet8:fd00::1/126", "a", "b")
    server.appl.hset("LLDP_LOC_CHASSIS", "lldp_loc_sys_name", "sonic")
    assert database.read(Db.CONFIG, iter(["INTERFACE", "PORT"])) == {
        "INTERFACE": {"Ethernet0": {}, "Ethernet0|fd00::1/126": {"scope": "global"}},
        "PORT": {},
    }
    assert database.read(Db.APPL, ["INTERFACE", "LLDP_LOC_CHASSIS"]) == {
        "INTERFACE": {"Ethernet8:fd00::1/126": {"a": "b"}},
        "LLDP_LOC_CHASSIS": {"": {"lldp_loc_sys_name": "sonic"}},
    }
    assert database.read(Db.STATE, []) == {}


def test_single_rows_are_read_with_no_scan(database, server):
    server.appl.hset("COUNTERS:oid:0x1", "a", "1")
    server.appl.hset("COUNTERS:oid:0x1:more", "a", "2")
    assert database.read_rows(Db.APPL, ["COUNTERS:oid:0x1", "absent"]) == {"COUNTERS:oid:0x1": {"a": "1"}}
    assert database.read_rows(Db.COUNTERS, []) == {} and server.scans() == 0


def test_bytes_that_are_not_text_and_keys_that_are_not_hashes_are_harmless(database, server):
    changes = Changes(database, {Db.APPL: [LLDP]})
    server.appl.hset(f"{LLDP}:Ethernet0", mapping={b"name": b"caf\xe9\0", b"\xff": b"ok"})
    server.appl.hset(LLDP.encode() + b":\xff", "a", "b")
    server.appl.set(f"{LLDP}:Ethernet4", "a string")
    server.appl.rpush(LLDP, "a list")
    assert [changes.next() for _ in range(4)] == [(Db.APPL, LLDP)] * 4
    assert database.read(Db.APPL, [LLDP]) == {LLDP: {"Ethernet0": {"name": "caf\ufffd\0", "\ufffd": "ok"}}}
    database.write(Db.APPL, [Write(LLDP, "Ethernet4", {"a": "b"})])
    assert server.appl.hgetall(f"{LLDP}:Ethernet4") == {b"a": b"b"}


@pytest.mark.parametrize(("value", "loaded"), [(None, False), ("0", False), ("1", True), ({"a": "b"}, False)])
def test_config_is_loaded_only_at_1(database, server, value, loaded):
    if isinstance(value, dict):
        server.conf.hset("CONFIG_DB_INITIALIZED", mapping=value)
    elif value:
        server.conf.set("CONFIG_DB_INITIALIZED", value)
    assert database.config_loaded() is loaded


def test_writes_merge_and_delete_in_order(database, server):
    odd = {"": "", "a b": '%s "é" \\ \n\0 /'}
    server.conf.hset("PORT|Ethernet0", mapping={"lanes": "1", "mtu": "9100", "alias": "x"})
    server.conf.hset("BGP_NEIGHBOR|10.0.0.1", mapping={"asn": "1", "name": "old"})
    database.write(
        Db.CONFIG,
        [
            Write("PORT", "Ethernet0", {"mtu": "1500", "admin_status": "up"}, unset=("alias", "absent")),
            Write("BGP_NEIGHBOR", "10.0.0.1", None),
            Write("BGP_NEIGHBOR", "10.0.0.1", {"asn": "2"}),
            Write("BGP_NEIGHBOR", "10.0.0.2", {"asn": "3"}),
            Write("BGP_NEIGHBOR", "10.0.0.2", None),
            Write("LONE", "", odd),
        ],
    )
    assert database.read(Db.CONFIG, ["PORT", "BGP_NEIGHBOR", "LONE"]) == {
        "PORT": {"Ethernet0": {"lanes": "1", "mtu": "1500", "admin_status": "up"}},
        "BGP_NEIGHBOR": {"10.0.0.1": {"asn": "2"}},
        "LONE": {"": odd},
    }
    assert sorted(server.conf.keys()) == [b"BGP_NEIGHBOR|10.0.0.1", b"LONE", b"PORT|Ethernet0"]


def test_a_row_has_the_placeholder_only_while_empty_and_never_vanishes(database, server):
    with server.conf.pubsub() as events:
        events.subscribe("__keyspace@5__:INTERFACE|Ethernet0")
        events.get_message(timeout=DEADLINE)
        for fields, unset, stored in [
            ({}, (), {b"NULL": b"NULL"}),
            ({"a": "1"}, (), {b"a": b"1"}),
            ({}, (), {b"a": b"1"}),
            ({"b": "2"}, ("a",), {b"b": b"2"}),
            ({"c": "3"}, ("c", "b", "b"), {b"c": b"3"}),
            ({}, ("c",), {b"NULL": b"NULL"}),
            ({}, ("c", "NULL"), {b"NULL": b"NULL"}),
        ]:
            database.write(Db.CONFIG, [Write("INTERFACE", "Ethernet0", fields, unset)])
            assert server.conf.hgetall("INTERFACE|Ethernet0") == stored
        server.conf.publish("__keyspace@5__:INTERFACE|Ethernet0", "end")
        assert set(iter(lambda: events.get_message(timeout=DEADLINE)["data"], b"end")) == {b"hset", b"hdel"}


def test_watch_reports_only_the_watched_tables(database, server):
    changes = Changes(database, {Db.APPL: [LLDP, "LLDP_LOC_CHASSIS", "PORT_TABLE"], Db.CONFIG: ["PORT"], Db.STATE: []})
    server.appl.hset("ROUTE_TABLE:10.0.0.0/8", "a", "b")
    server.appl.hset("PORT_TABLE_KEY_SET", "a", "b")
    server.state.hset("PORT_TABLE|Ethernet0", "a", "b")
    server.conf.hset("PORTCHANNEL|PortChannel1", "a", "b")
    server.appl.hset("LLDP_LOC_CHASSIS", "a", "b")
    assert changes.next() == (Db.APPL, "LLDP_LOC_CHASSIS")
    server.conf.hset("PORT|Ethernet0", "a", "b")
    server.conf.delete("PORT|Ethernet0")
    assert [changes.next(), changes.next()] == [(Db.CONFIG, "PORT")] * 2
    database.close()
    server.conf.hset("PORT|Ethernet0", "a", "b")
    assert changes.queue.empty()


def test_watching_survives_a_failing_callback(database, server):
    calls = queue.Queue()
    database.watch({Db.CONFIG: ["PORT"]}, lambda *change: calls.put(change) or 1 / 0)
    calls.get(timeout=DEADLINE)
    server.conf.hset("PORT|Ethernet0", "a", "b")
    assert calls.get(timeout=DEADLINE) == (Db.CONFIG, "PORT")


def test_a_large_database_is_scanned_once_and_then_followed_by_events(database, server):
    server.fill_with_routes()
    server.appl.hset(f"{LLDP}:Ethernet0", "a", "0")
    changes = Changes(database, {Db.APPL: [LLDP]})
    assert database.read(Db.APPL, [LLDP]) == {LLDP: {"Ethernet0": {"a": "0"}}}
    server.appl.hset(f"{LLDP}:Ethernet4", "a", "4")
    changes.next()
    server.appl.delete(f"{LLDP}:Ethernet0")
    assert database.read(Db.APPL, [LLDP]) == {LLDP: {"Ethernet4": {"a": "4"}}}
    server.appl.flushdb()
    server.fill_with_routes()
    assert database.read(Db.APPL, [LLDP]) == {LLDP: {}}
    assert server.scans() == 1


def test_without_events_our_own_writes_show_at_once_and_others_after_a_rescan(database, server, monkeypatch):
    server.fill_with_routes()
    Changes(database, {Db.APPL: [LLDP]})
    database.read(Db.APPL, [LLDP])
    server.appl.config_set("notify-keyspace-events", "")
    server.appl.hset(f"{LLDP}:theirs", "a", "b")
    database.write(Db.APPL, [Write(LLDP, "ours", {})])
    assert list(database.read(Db.APPL, [LLDP])[LLDP]) == ["ours"]
    monkeypatch.setattr(key_index, "RESCAN", 0)
    assert list(database.read(Db.APPL, [LLDP])[LLDP]) == ["ours", "theirs"]


def test_a_large_config_db_is_read_exactly_even_before_its_events_arrive(database, server):
    server.conf.mset({f"filler{n}": "" for n in range(redis_layout.SMALL_DATABASE + 1)})
    Changes(database, {Db.CONFIG: ["PORT"]})
    database.read(Db.CONFIG, ["PORT"])
    server.conf.config_set("notify-keyspace-events", "")
    server.conf.hset("PORT|Ethernet0", "a", "b")
    assert database.read(Db.CONFIG, ["PORT"]) == {"PORT": {"Ethernet0": {"a": "b"}}}


def test_rows_that_are_deleted_and_rewritten_during_reads_are_not_lost(database, server):
    server.fill_with_routes()
    changes = Changes(database, {Db.APPL: [LLDP, "PORT_TABLE"]})

    def rewrite():
        for n in range(400):
            server.appl.delete(f"{LLDP}:{n % 40}")
            server.appl.hset(f"{LLDP}:{n % 40}", "a", "b")
        server.appl.hset("PORT_TABLE:done", "a", "b")

    writer = threading.Thread(target=rewrite)
    writer.start()
    while writer.is_alive():
        database.read(Db.APPL, [LLDP])
    while changes.next() != (Db.APPL, "PORT_TABLE"):
        pass
    assert len(database.read(Db.APPL, [LLDP])[LLDP]) == 40


def assert_down(database):
    with pytest.raises(DatabaseDown):
        database.read(Db.CONFIG, ["PORT"])
    with pytest.raises(DatabaseDown):
        database.write(Db.CONFIG, [Write("PORT", "Ethernet0", None)])
    with pytest.raises(DatabaseDown):
        database.config_loaded()


def test_a_restarted_redis_is_used_and_watched_again(database, server):
    changes = Changes(database, {Db.CONFIG: ["PORT", "INTERFACE"], Db.APPL: [LLDP]})
    server.stop()
    assert_down(database)
    server.start()
    changes.expect_all()
    database.write(Db.CONFIG, [Write("PORT", "Ethernet0", {})])
    assert changes.next() == (Db.CONFIG, "PORT")


@pytest.mark.parametrize("config", [None, "", '{"INSTANCES": {}, "DATABASES": {}}'])
def test_redis_and_its_config_file_may_come_later(backend, server, config):
    server.stop()
    server.config.unlink() if config is None else server.config.write_text(config)
    database = backend(server.config)
    changes = queue.Queue()
    database.watch({Db.CONFIG: ["PORT"]}, lambda *change: changes.put(change))
    assert_down(database)
    server.start()
    assert changes.get(timeout=DEADLINE) == (Db.CONFIG, "PORT")
    assert database.read(Db.CONFIG, ["PORT"]) == {"PORT": {}}
    database.close()


def test_a_hung_redis_does_not_hang_the_caller(backend, database, server, monkeypatch):
    Changes(database, {Db.CONFIG: ["PORT"]})
    server.process.send_signal(signal.SIGSTOP)
    while Path(f"/proc/{server.process.pid}/stat").read_text().split()[2] != "T":
        time.sleep(0.01)
    with monkeypatch.context() as patch:
        patch.setattr(sys.modules[backend.__module__], "TIMEOUT", 0.1)
        assert_down(database)
    server.process.send_signal(signal.SIGCONT)
    assert database.read(Db.CONFIG, ["PORT"]) == {"PORT": {}}


@pytest.mark.parametrize("hidden", [False, True])
def test_open_database_imports_only_the_library_that_it_picks(backend, hidden):
    hidden = hidden or backend is RedisDatabase
    program = f"""
import sys
if {hidden}: sys.modules["swsscommon"] = sys.modules["sonic_py_common"] = None
from sonic_fabric_agent.sonic.db import connect
print(type(connect.open_database()).__name__, "redis" in sys.modules, {hidden} and connect.is_multi_asic())
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.split() == (["RedisDatabase", "True", "False"] if hidden else ["SwssDatabase", "False", "False"])


def test_produce_queues_fields_for_the_consumer_and_tells_it_once(database, server):
    listener = server.appl.pubsub()
    listener.subscribe("SWITCH_TABLE_CHANNEL@3")
    listener.get_message(timeout=DEADLINE)
    for seed in ("1", "25"):
        database.produce("SWITCH_TABLE", "switch", {"ecmp_hash_seed": seed})
    server.appl.publish("SWITCH_TABLE_CHANNEL@3", "end")
    assert [listener.get_message(timeout=DEADLINE)["data"] for _ in range(2)] == [b"G", b"end"]
    assert server.appl.smembers("SWITCH_TABLE_KEY_SET") == {b"switch"}
    assert server.appl.hgetall("_SWITCH_TABLE:switch") == {b"ecmp_hash_seed": b"25"}
    assert not server.appl.exists("SWITCH_TABLE:switch")
    listener.close()
