import dataclasses
from contextlib import suppress
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonic_fabric_agent.core.api.requests import RelayedRequest, RelayedResponse
from sonic_fabric_agent.core.model.messages import PeerMessage, Update
from sonic_fabric_agent.core.model.records import SwitchRecord
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from sonic_fabric_agent.runtime.state_file import State
from sonic_fabric_agent.transport import calls
from sonic_fabric_agent.wire import admin, admin_pb2, peer_pb2
from sonic_fabric_agent.wire.convert import choices, decode, encode, message_class, snake_case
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


OUTERMOST = PeerMessage, RelayedRequest, RelayedResponse, State, *admin.REPLIES, *admin.REPLIES.values()


@pytest.mark.parametrize("cls", classes_under(tuple[OUTERMOST], []))
def test_each_class_and_its_message_have_the_same_fields(cls):
    fields = message_class(cls).DESCRIPTOR.fields_by_name
    expected = set()
    for name, options, optional in choices(cls):
        expected |= set(map(snake_case, options)) if len(options) > 1 else {name}
        if optional and len(options) == 1:
            assert fields[name].has_presence
    assert set(fields) == expected


def test_the_services_are_those_of_the_proto_files():
    service = admin_pb2.DESCRIPTOR.services_by_name["Admin"]
    assert service.full_name == admin.SERVICE
    assert {method.name: (method.input_type.name, method.output_type.name) for method in service.methods} == {
        request.__name__: (request.__name__, reply.__name__) for request, reply in admin.REPLIES.items()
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
        assert decode(PeerMessage, encode(message)) == message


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
