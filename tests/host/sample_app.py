"""A small Functions app that uses each thing the host offers."""

import json
import threading
from dataclasses import dataclass

import azure.durable_functions as df
import azure.functions as func
from durabletask import task
from starlette.responses import JSONResponse, Response

from api.exchange import Departure, answer_on_thread

CROWD = 200

app = df.DFApp(http_auth_level=func.AuthLevel.ANONYMOUS)
crowd = threading.Barrier(CROWD)
held = threading.Event()
release = threading.Event()


@app.route("v1/things/{id}/parts/{name}", methods=["GET"])
async def describe(req):
    return JSONResponse({"route": req.path_params, "query": dict(req.query_params)})


@app.route("v1/things/{id}/parts/{name}", methods=["PUT"])
async def echo(req):
    return Response(await req.body(), 201, {"Content-Type": req.headers["Content-Type"]})


@app.route("v1/things/{id}/parts/all", methods=[func.HttpMethod.GET])
async def list_parts(req):
    return JSONResponse("all")


@app.route("v1/files/{*path}")
async def any_file(req):
    return JSONResponse(req.path_params["path"])


@app.route("v1/broken", methods=["POST"])
async def broken(req):
    raise ValueError((await req.body()).decode())


@app.route("v1/run/{name}", methods=["POST"])
@app.generic_input_binding(arg_name="client", type="durableClient")
async def run(req, client):
    engine = df.SyncDurableFunctionsClient.get_cached(client)
    job, name = await req.json(), req.path_params["name"]

    def finish():
        instance = engine.schedule_new_orchestration(name, input=job, instance_id=req.query_params.get("id"))
        state = engine.wait_for_orchestration_completion(instance, timeout=120)
        return JSONResponse(
            {"status": state.runtime_status.name, "output": json.loads(state.serialized_output or "null")}
        )

    return await answer_on_thread(finish, req.receive, Departure())


@app.orchestration_trigger(context_name="context")
def one_step(ctx, job):
    return (yield ctx.call_activity(job["activity"], input=job))


@app.orchestration_trigger(context_name="context", orchestration="fan_out")
def named_otherwise(ctx, job):
    jobs = [{"activity": "double", "n": n} for n in range(job["width"])]
    return (yield task.when_all([ctx.call_sub_orchestrator("one_step", input=job) for job in jobs]))


@app.activity_trigger(input_name="job")
def double(job: dict) -> dict:
    return {"n": job["n"] * 2}


@app.activity_trigger(input_name="job")
def meet(job: dict) -> dict:
    return {"place": crowd.wait(timeout=100)}


@app.activity_trigger(input_name="job")
def hold(job: dict) -> dict:
    held.set()
    return {"released": release.wait(timeout=100)}


@app.activity_trigger(input_name="job")
def fail(job: dict) -> dict:
    raise ValueError(job["message"])


@dataclass
class Point:
    x: int


@app.activity_trigger(input_name="job")
def give_dataclass(job: dict) -> dict:
    return {"point": Point(1)}


@app.orchestration_trigger(context_name="context")
def wait_for_event(ctx, job):
    return (yield ctx.wait_for_external_event("go"))
