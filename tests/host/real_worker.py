"""Runs the app in Azure's own Python worker, behind a stand-in for the Functions host, and prints its origin.

As the host does, the stand-in sends each request to the worker's HTTP server and, separately, an invocation. The host's
protobuf messages are plain objects here. Orchestrations and activities run on the local engine.
"""

import asyncio
import json
import sys
import threading
import uuid
from pathlib import Path
from types import SimpleNamespace

import azure_functions_runtime as worker
import httpx2
import uvicorn
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from starlette.requests import Request
from starlette.responses import StreamingResponse

ROOT = Path(__file__).parents[2]


class Proto(SimpleNamespace):
    out, inout, undefined = 1, 2, 0
    Success, Failure = "success", "failure"

    def WhichOneof(self, group):
        return "data" if "data" in vars(self) else next(iter(vars(self)), None)


class Protos:
    def __getattr__(self, name):
        return Proto


def event(**request):
    return Proto(request=Proto(**request), properties={"host": "127.0.0.1", "protos": Protos()})


def invocation(id, function_id, request, parameters, client_binding):
    http = Proto(method=request.method, url=str(request.url), headers={}, query={}, params=parameters, body=Proto())
    return Proto(
        invocation_id=id,
        function_id=function_id,
        input_data=[Proto(name="req", data=Proto(http=http)), Proto(name="client", data=Proto(string=client_binding))],
        trigger_metadata={},
        trace_context=Proto(trace_parent="", trace_state="", attributes={}),
        retry_context=Proto(retry_count=0, max_retry_count=0, exception=None),
    )


def add_a_stream(app):
    from api.route import Stream, route

    seen, left = threading.Event(), threading.Event()

    @route(app, "GET", "/sample/stream")
    def sample_stream(call):
        def chunks():
            yield b"first\n"
            yield b"last\n" if seen.wait(60) else b"late\n"

        seen.clear()
        call.on_disconnect(left.set)
        return Stream(chunks())

    @route(app, "POST", "/sample/seen")
    def sample_seen(call):
        seen.set()

    @route(app, "POST", "/sample/left")
    def sample_left(call):
        assert left.wait(60)
        seen.set()


async def main():
    import function_app
    from clearhead.host.engine import run_engine
    from clearhead.host.functions import list_functions
    from clearhead.host.routes import Routes
    from clearhead.host.server import listen

    # On Azure a tracer is set up, and FastAPI would use it.
    tracing = TracerProvider()
    tracing.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=sys.stderr)))
    trace.set_tracer_provider(tracing)
    add_a_stream(function_app.app)
    functions = list_functions(function_app.app)
    routes = Routes(functions)

    init = Proto(capabilities={}, function_app_directory=str(ROOT))
    started = await worker.worker_init_request(event(worker_init_request=init))
    assert started.result.status == Proto.Success, started.result
    indexed = (await worker.functions_metadata_request(event())).function_metadata_results
    ids = {function.name: function.function_id for function in indexed}
    transport = httpx2.AsyncHTTPTransport(retries=5)  # the worker's server is still starting
    http = httpx2.AsyncClient(base_url=started.capabilities["HttpUri"], transport=transport, timeout=90)

    async def host(scope, receive, send):
        request, id = Request(scope, receive), uuid.uuid4().hex
        function, parameters = routes.find(request.method, scope["raw_path"].decode())
        message = invocation(id, ids[function.name], request, parameters, client_binding)
        invoked = asyncio.create_task(worker.invocation_request(event(invocation_request=message)))
        headers = [*request.headers.items(), ("x-ms-invocation-id", id)]
        target = httpx2.URL(raw_path=scope["raw_path"] + b"?" + scope["query_string"])
        forwarded = http.build_request(request.method, target, headers=headers, content=await request.body())
        reply = await http.send(forwarded, stream=True)
        try:
            assert (await invoked).result.status == Proto.Success
            await StreamingResponse(reply.aiter_raw(), reply.status_code, reply.headers)(scope, receive, send)
        finally:
            await reply.aclose()

    with run_engine(functions) as client_binding, listen(0) as listener:
        print(json.dumps(f"http://127.0.0.1:{listener.getsockname()[1]}"), flush=True)
        config = uvicorn.Config(host, lifespan="off", log_config=None, server_header=False, date_header=False)
        await uvicorn.Server(config).serve([listener])


if __name__ == "__main__":
    asyncio.run(main())
