import dataclasses
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from enum import EnumType
from typing import Annotated, get_args, get_origin

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from hypothesis import given
from hypothesis import strategies as st

from sonic_fabric_agent.admin.operations import OPERATIONS
from sonic_fabric_agent.core.api.between_agents import RelayedRequest, RelayedResponse
from sonic_fabric_agent.core.api.requests import Drain
from sonic_fabric_agent.core.model.entries import LedgerEntry
from sonic_fabric_agent.core.model.errors import TooNew
from sonic_fabric_agent.core.model.messages import PeerMessage, Update
from sonic_fabric_agent.core.model.records import Lease, Peer, PortRecord, SwitchRecord
from sonic_fabric_agent.core.model.settings import Settings
from sonic_fabric_agent.core.model.storage import Packed
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from sonic_fabric_agent.runtime.state_file import State
from sonic_fabric_agent.transport import calls
from sonic_fabric_agent.wire import admin, admin_pb2, peer_pb2, raft_pb2, state_pb2
from sonic_fabric_agent.wire.convert import choices, decode, decode_whole, encode, message_class, pack, snake_case
from tests.scenarios import fabrics as f


def classes_under(hint, found):
    if dataclasses.is_dataclass(hint) and hint not in found:
        found.append(hint)
        for _, options, _ in choices(hint):
            for option in options:
                classes_under(option, found)
    for argument in get_args(hint):
        classes_under(argument, found)
    return found


OUTERMOST = (
    PeerMessage,
    RelayedRequest,
    RelayedResponse,
    State,
    *OPERATIONS,
    *(each.reply for each in OPERATIONS.values()),
)
CLASSES = classes_under(tuple[OUTERMOST], [])


@pytest.mark.parametrize("cls", CLASSES)
def test_each_class_and_its_message_have_the_same_fields(cls):
    fields = message_class(cls).DESCRIPTOR.fields_by_name
    expected = set()
    for name, options, optional in choices(cls):
        expected |= set(map(snake_case, options)) if len(options) > 1 else {name}
        if optional and len(options) == 1:
            assert fields[name].has_presence
    assert set(fields) == expected


TEXTS = "02:00:00:00:00:01", "Ethernet4", "10.0.0.1", "10.0.0.0/24", "fd00::1", "fd00::/64"


def filled(hint, variant=0):
    """A value with nothing left out, and no field at its default or at protobuf's."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return 7 if arguments[0] is int else next(filter(arguments[1], TEXTS))
    if origin is Packed:
        return pack(filled(arguments[0]))
    if origin in (tuple, Mapping):
        return (filled(arguments[0]),) if origin is tuple else {"name": "value"}
    if isinstance(hint, EnumType):
        return list(hint)[-1]
    if dataclasses.is_dataclass(hint):
        return hint(**{name: filled(options[variant % len(options)]) for name, options, _ in choices(hint)})
    return {str: "text", bytes: b"bytes", bool: True, int: 7}[hint]


def whole(value):
    """Unlike ==, this sees the fields that are left out of comparisons, such as a record's version."""
    if dataclasses.is_dataclass(value):
        return {field.name: whole(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return [whole(item) for item in value] if isinstance(value, tuple) else value


@pytest.mark.parametrize("cls", CLASSES)
def test_every_field_survives_the_round_trip(cls):
    for variant in range(max((len(options) for _, options, _ in choices(cls)), default=1)):
        value = filled(cls, variant)
        assert whole(decode(cls, encode(value))) == whole(value)


def test_an_encoder_that_leaves_a_field_out_is_noticed(monkeypatch):
    def without_version(cls):
        return [field for field in choices(cls) if field[0] != "version"]

    record = dataclasses.replace(filled(SwitchRecord), name="not seen before")
    with monkeypatch.context() as patch:
        patch.setattr("sonic_fabric_agent.wire.convert.choices", without_version)
        data = encode(record)
    assert whole(decode(SwitchRecord, data)) != whole(record)


def test_every_field_of_release_0_1_keeps_its_number_and_type(release_0_1, tmp_path):
    protos = sorted((release_0_1 / "proto").glob("*.proto"))
    include = f"-Isonic_fabric_agent/wire={release_0_1 / 'proto'}"
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", include, f"-o{tmp_path / 'set'}", *protos], check=True)
    files = FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file
    old = {f".sonic_fabric_agent.v1.{message.name}": message for file in files for message in file.message_type}
    as_bytes = {"SwitchRecord": SwitchRecord, "Change": LedgerEntry}  # the same on the wire

    def compare(was, now, public):
        assert not public or was.name == now.name
        for field in was.field:
            new, inner = now.fields_by_number[field.number], old.get(field.type_name)
            assert (field.label == field.LABEL_REPEATED) == new.is_repeated
            assert not public or (field.name, field.proto3_optional) == (new.name, bool(new.containing_oneof))
            if inner and inner.name in as_bytes:
                compare(inner, message_class(as_bytes[inner.name]).DESCRIPTOR, public)
                assert new.type == new.TYPE_BYTES
            else:
                assert field.type == new.type
                if inner:
                    compare(inner, new.message_type, public)

    (service,) = (service for file in files for service in file.service if service.name == "Admin")
    for method in service.method:
        new = admin_pb2.DESCRIPTOR.services_by_name["Admin"].methods_by_name[method.name]
        compare(old[method.input_type], new.input_type, public=True)
        compare(old[method.output_type], new.output_type, public=True)
    private = {"Question": peer_pb2.RelayedRequest, "Answer": peer_pb2.RelayedResponse, "State": state_pb2.State}
    private |= {cls.__name__: cls for cls in (peer_pb2.PeerMessage, raft_pb2.RaftMessage, raft_pb2.JournalRecord)}
    for name, cls in private.items():
        compare(old[f".sonic_fabric_agent.v1.{name}"], cls.DESCRIPTOR, public=False)


def test_the_services_are_those_of_the_proto_files():
    service = admin_pb2.DESCRIPTOR.services_by_name["Admin"]
    assert service.full_name == admin.SERVICE
    assert {method.name: (method.input_type.name, method.output_type.name) for method in service.methods} == {
        request.__name__: (request.__name__, each.reply.__name__) for request, each in OPERATIONS.items() if each.public
    }
    (link,) = peer_pb2.DESCRIPTOR.services_by_name["Neighbour"].methods
    assert link.full_name == f"{calls.SERVICE}.{calls.METHOD}"


@pytest.fixture(scope="module")
def traffic():
    world, messages = f.world_of(two_tiers(2, 2)), []
    world.streams.tap = lambda end, message: messages.append(message)
    world.power_on()
    f.settle(world)
    return messages


def test_real_traffic_survives_the_round_trip(traffic):
    assert {type(message.body).__name__ for message in traffic} == {"Hello", "Keepalive", "Pull", "Update", "Packet"}
    for message in traffic:
        assert whole(decode(PeerMessage, encode(message))) == whole(message)


@given(st.data())
def test_a_damaged_message_is_a_value_error_or_sound(traffic, data):
    raw = bytearray(encode(data.draw(st.sampled_from(traffic))))
    for _ in range(data.draw(st.integers(1, 4))):
        raw[data.draw(st.integers(0, len(raw) - 1))] = data.draw(st.integers(0, 255))
    with suppress(ValueError):
        message = decode(PeerMessage, bytes(raw))
        assert decode(PeerMessage, encode(message)) == message


def test_a_record_is_passed_on_with_the_fields_of_a_later_version():
    from_the_future = encode(SwitchRecord("02:00:00:00:00:00", 1, 1, "a\x1bb")) + b"\xc2\x3e\x03new"  # field 1000
    record = decode(SwitchRecord, from_the_future)
    assert record.name == "a?b"
    assert from_the_future in encode(Update((record,), (), False))


NEW_FIELD = b"\xc2\x3e\x03new"


def test_newer_and_corrupt_are_different_errors():
    with pytest.raises(TooNew):
        decode(Peer, encode(Peer("hypervisor")))
    for cls, value in ((Peer, Peer("\x01")), (Lease, dataclasses.replace(filled(Lease), asn=0))):
        with pytest.raises(ValueError) as error:
            decode(cls, encode(value))
        assert not isinstance(error.value, TooNew)


def test_what_is_known_of_a_newer_record_is_read_and_the_rest_kept():
    known, newer = PortRecord("Ethernet0", 4, "up"), PortRecord("Ethernet4", 4, "probing")
    sent = SwitchRecord("02:00:00:00:00:00", 1, 5, "a", neighbours=(2,), listed=(known, newer), state="rebooting")
    record = decode(SwitchRecord, encode(sent))
    assert (record.partial, record.version, record.neighbours, record.ports) == (True, 5, (2,), (known,))
    assert encode(record) == encode(sent)
    changed = message_class(SwitchRecord).FromString(encode(dataclasses.replace(record, name="b")))
    assert (changed.name, changed.state, [port.state for port in changed.listed]) == (
        "b",
        "rebooting",
        ["up", "probing"],
    )


def test_a_later_level_may_use_values_that_this_one_would_call_corrupt():
    sent = SwitchRecord("02:00:00:00:00:00", 1, 5, "a", listed=(PortRecord("PortChannel1", 4, "up"),))
    with pytest.raises(ValueError, match="malformed"):
        decode(SwitchRecord, encode(sent))
    assert decode(SwitchRecord, encode(dataclasses.replace(sent, level=3))).partial


def test_an_unknown_field_outlasts_a_change():
    settings = decode(Settings, encode(Settings()) + NEW_FIELD)
    assert not settings.partial and NEW_FIELD in encode(dataclasses.replace(settings, ipv6=False))


def test_a_request_is_read_whole_or_not_at_all():
    assert decode_whole(Drain, encode(Drain("leaf1"))) == Drain("leaf1")
    with pytest.raises(TooNew):
        decode_whole(Drain, encode(Drain("leaf1")) + NEW_FIELD)
