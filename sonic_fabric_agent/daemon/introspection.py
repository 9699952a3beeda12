"""gRPC's standard health and reflection services, with which tools such as grpcurl find their way round the API."""

from collections.abc import AsyncIterator
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from ..wire.admin import SERVICE
from .access import Guard, as_admin


def introspection_services(guard: Guard = as_admin) -> list[Any]:
    """Health says that this agent answers. How the fabric is, GetStatus says."""
    reflector = reflection.aio.ReflectionServicer((SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME))

    async def servicer(context: Any) -> Any:
        await guard(context)
        serving = health.aio.HealthServicer()
        await serving.set(SERVICE, health_pb2.HealthCheckResponse.SERVING)
        return serving

    async def check(request: Any, context: Any) -> Any:
        return await (await servicer(context)).Check(request, context)

    async def watch(request: Any, context: Any) -> None:
        await (await servicer(context)).Watch(request, context)

    async def reflect(requests: Any, context: Any) -> AsyncIterator[Any]:
        await guard(context)
        async for response in reflector.ServerReflectionInfo(requests, context):
            yield response

    health_codec = health_pb2.HealthCheckRequest.FromString, health_pb2.HealthCheckResponse.SerializeToString
    reflection_codec = (
        reflection_pb2.ServerReflectionRequest.FromString,
        reflection_pb2.ServerReflectionResponse.SerializeToString,
    )
    services = {
        health.SERVICE_NAME: {
            "Check": grpc.unary_unary_rpc_method_handler(check, *health_codec),
            "Watch": grpc.unary_stream_rpc_method_handler(watch, *health_codec),
        },
        reflection.SERVICE_NAME: {
            "ServerReflectionInfo": grpc.stream_stream_rpc_method_handler(reflect, *reflection_codec)
        },
    }
    return [grpc.method_handlers_generic_handler(name, methods) for name, methods in services.items()]
