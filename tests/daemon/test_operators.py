"""Operators' credentials against the real TLS port, on loopback, with a simulated fabric behind it."""

import asyncio
import threading
from contextlib import contextmanager
from functools import partial

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from sonic_fabric_agent.admin.operations import OPERATIONS
from sonic_fabric_agent.cli.client import Client
from sonic_fabric_agent.config import certificates
from sonic_fabric_agent.config.credentials import certificate_in, new_credential
from sonic_fabric_agent.core.api.operators import AddOperator, GetOperators, RemoveOperator
from sonic_fabric_agent.core.api.requests import Drain, GetBackup, GetEvents, Report, Restore, RotateKey
from sonic_fabric_agent.core.model.errors import BadInput, Refused
from sonic_fabric_agent.core.model.operators import Access
from sonic_fabric_agent.daemon.access import as_admin
from sonic_fabric_agent.daemon.admin_server import operator_services
from sonic_fabric_agent.daemon.operator_port import OperatorPort
from sonic_fabric_agent.lab.background import in_background
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from sonic_fabric_agent.wire.admin import SERVICE
from tests.lab.helpers import eventually
from tests.scenarios import fabrics as f

VIEWS = {
    *("CheckSite", "Explain", "GetAdvice", "GetBackup", "GetDiff", "GetEvents", "GetFabric", "GetNewcomers"),
    *("GetOperators", "GetRoutes", "GetSite", "GetStatus", "GetSwitch", "GetUpgradeStatus", "Trace", "WhatIf"),
}


class Site:
    def __init__(self, world):
        self.world, self.lock = world, threading.Lock()

    def ask(self, request):
        with self.lock:
            return self.world.ask("leaf1", request)

    def add(self, name, role):
        key, certificate = new_credential(name)
        self.ask(AddOperator(certificate, role))
        credential = self.ask(GetOperators()).authority, key, certificate
        eventually(lambda: self.answers(*credential))
        return credential

    def client(self, *credential):
        return Client.as_operator("127.0.0.1", *credential)

    def answers(self, *credential):
        try:
            with self.client(*credential) as client:
                return client.status().switches > 0
        except Refused:
            return False


@contextmanager
def serving(world):
    site = Site(world)

    def ask(request, done):
        try:
            done(site.ask(request))
        except (BadInput, Refused) as error:
            done(error)

    async def serve(stop):
        port, now = OperatorPort(partial(operator_services, ask), as_admin), 0
        while not stop.is_set():
            with site.lock:
                keys, ledger = world.switches["leaf1"].runtime.files.keys, f.known(world, "leaf1").ledger.after()
            await port.follow(keys, ledger.operators, ledger.endorsements, now := now + 0.02)
            await asyncio.sleep(0.02)
        await port.close()

    with in_background(lambda stop: asyncio.run(serve(stop))):
        yield site


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr("sonic_fabric_agent.daemon.operator_port.ADDRESS", "127.0.0.1")
    with serving(f.running(two_tiers(2, 2))) as site:
        yield site


def test_a_reader_gets_every_view_and_nothing_else_in_the_table(site):
    outcomes = {}
    with site.client(*site.add("bob", Access.READER)) as client:
        for request in OPERATIONS:
            try:
                answer = client._channel.unary_unary(f"/{SERVICE}/{request.__name__}")(b"", timeout=60)
            except grpc.RpcError as error:
                outcomes[request.__name__] = error.code()
            else:
                assert site.world.key not in answer and site.world.key.hex().encode() not in answer
        closed = grpc.StatusCode.PERMISSION_DENIED, grpc.StatusCode.UNIMPLEMENTED
        assert {request.__name__ for request in OPERATIONS if outcomes.get(request.__name__) not in closed} == VIEWS
        for relayed in Drain("spine2"), Drain("spine2", dry_run=True), RemoveOperator("bob"):
            with pytest.raises(Refused, match="bob is a reader"):
                client.ask(relayed, Report)


def test_an_admin_is_recorded_by_name_and_outlasts_rotations_and_a_restore(site):
    credential = site.add("alice@example.com", Access.ADMIN)
    backup = site.ask(GetBackup())
    with site.client(*credential) as client:
        client.ask(Drain("spine2", by="somebody else"), Report)
        client.ask(RotateKey(), Report)
    assert [event.by for event in site.ask(GetEvents(999)).events if "Drain spine2" in event.message] == [
        "alice@example.com"
    ]
    site.ask(RotateKey())
    site.ask(Restore(backup))
    newer = site.add("bob", Access.READER)  # which also shows that the port has followed
    assert newer[0] != credential[0] and site.answers(*credential)
    stranger = certificates.endorsement(bytes(32), bytes(32))
    assert not site.answers(stranger, *credential[1:])


def test_removal_ends_open_connections_and_spares_the_others(site):
    alice, bob = site.add("alice", Access.ADMIN), site.add("bob", Access.READER)
    with site.client(*alice) as hers, site.client(*bob) as his:
        watches = [HealthStub(each._channel).Watch(HealthCheckRequest(), timeout=60) for each in (hers, his)]
        assert all(map(next, watches))
        backup = site.ask(GetBackup())
        hers.ask(RemoveOperator("bob"), Report)
        with pytest.raises(grpc.RpcError) as ended:
            next(watches[1])
        assert ended.value.code() is not grpc.StatusCode.DEADLINE_EXCEEDED
        with pytest.raises(Refused):
            his.status()
        assert watches[0].is_active() and eventually(lambda: site.answers(*alice))
    assert not site.answers(*bob)
    assert "Operator bob is reader" in str(site.ask(Restore(backup, dry_run=True)).lines)


def test_only_the_very_certificate_counts(site):
    authority, key, certificate = site.add("alice", Access.ADMIN)
    own, pem = certificates.new_private_key()
    alice = certificates.named("alice"), load_pem_private_key(key, None)
    for name in ("alice", "bob", certificates.HOLDER):
        signed = certificates.certify(*alice, certificates.named(name), own)
        assert not site.answers(authority, pem, signed) and not site.answers(authority, pem, signed + certificate)
    assert not site.answers(authority, *new_credential("alice"))
    assert not site.answers(authority, *certificates.identity(site.world.key))


def test_a_certificate_that_could_sign_is_not_listed():
    own, name = certificates.new_private_key()[0], certificates.named("alice")
    for extensions in ((), (x509.BasicConstraints(True, None),), (x509.BasicConstraints(False, None),)):
        with pytest.raises(BadInput, match="not made for an operator"):
            certificate_in(certificates.certify(name, own, name, own, *extensions), "alice.crt")
    with pytest.raises(BadInput, match="no whole certificate"):
        certificate_in(new_credential("alice")[1][:300], "alice.crt")


def test_a_rotation_without_a_quorum_says_what_it_costs_operators():
    world = f.running(two_tiers(1, 2))
    world.ask("leaf1", AddOperator(new_credential("alice")[1], Access.ADMIN))
    world.switches["spine1"].power_off()
    world.clock.run(10)
    assert "new `fabricctl operator authority`" in str(world.ask("leaf1", RotateKey(force=True, dry_run=True)).lines)
