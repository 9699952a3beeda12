import asyncio

import grpc
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from sonic_fabric_agent.admin.operations import OPERATIONS
from sonic_fabric_agent.daemon.access import as_admin
from sonic_fabric_agent.daemon.introspection import introspection_services
from sonic_fabric_agent.wire.admin import SERVICE


def call(client, guard=as_admin):
    async def run():
        server = grpc.aio.server(handlers=introspection_services(guard))
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        try:
            with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
                return await asyncio.to_thread(client, channel)
        finally:
            await server.stop(0)

    return asyncio.run(run())


def check(channel, service=SERVICE):
    return HealthStub(channel).Check(HealthCheckRequest(service=service)).status


def watch(channel, service=SERVICE):
    return next(HealthStub(channel).Watch(HealthCheckRequest(service=service))).status


def services(channel):
    return ProtoReflectionDescriptorDatabase(channel).get_services()


def refusal(client, guard=as_admin):
    with pytest.raises(grpc.RpcError) as refused:
        call(client, guard)
    return refused.value.code()


@pytest.mark.parametrize("ask", [check, watch])
def test_health(ask):
    assert call(lambda channel: {ask(channel, ""), ask(channel)}) == {HealthCheckResponse.SERVING}


def test_the_health_of_an_unknown_service():
    assert refusal(lambda channel: check(channel, "other")) is grpc.StatusCode.NOT_FOUND


def test_reflection_alone_describes_every_admin_call():
    def methods(channel):
        pool = DescriptorPool(ProtoReflectionDescriptorDatabase(channel))
        described = {name: pool.FindServiceByName(name) for name in services(channel)}
        return {method.name: method.output_type.name for method in described[SERVICE].methods}

    assert call(methods) == {
        request.__name__: each.reply.__name__ for request, each in OPERATIONS.items() if each.public
    }


@pytest.mark.parametrize("client", [check, watch, services])
def test_a_caller_that_the_admin_api_refuses_learns_nothing(client):
    async def nobody(context):
        await context.abort(grpc.StatusCode.PERMISSION_DENIED, "")

    assert refusal(client, nobody) is grpc.StatusCode.PERMISSION_DENIED
