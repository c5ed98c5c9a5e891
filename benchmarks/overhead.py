"""A turn on an instant model, against an orchestration of as many empty activities on the same engine.

    python -m benchmarks.overhead [--turns 100] [--embeddings off] [--blobs-in-memory]

The two alternate, so a busy machine slows both. The turn is timed by its HTTP caller, and includes the call to the
model and every write to disk. The empty orchestration is timed beside the engine's client, with no HTTP.
"""

import argparse
import asyncio
import statistics
import time
from collections import Counter
from contextlib import ExitStack
from unittest.mock import patch

import azure.durable_functions as df
from azurefunctions.extensions.http.fastapi import JSONResponse, Request

import function_app
from benchmarks import workload
from benchmarks.rig import running
from clearhead.host.functions import Function
from shared.stores.folder import FolderBlobStore
from shared.stores.limits import encode_document
from shared.stores.memory import MemoryBlobStore
from shared.stores.sqlite import SqliteStateStore

TARGET_RATIO = 2.5
_WARM_UP_TURNS = 5

blueprint = df.Blueprint()


@blueprint.activity_trigger(input_name="job")
def do_nothing(job: dict) -> dict:
    return {}


@blueprint.orchestration_trigger(context_name="ctx")
def empty(ctx, activities: int):
    for _ in range(activities):
        yield ctx.call_activity("do_nothing", input={})


@blueprint.route(route="v1/empty", methods=["POST"])
@blueprint.generic_input_binding(arg_name="client", type="durableClient")
async def time_empty(req: Request, client: str) -> JSONResponse:
    engine = df.SyncDurableFunctionsClient.get_cached(client)
    return JSONResponse(await asyncio.to_thread(run_empty, engine, await req.json()))


def run_empty(client: df.SyncDurableFunctionsClient, activities: int) -> float:
    started = time.perf_counter()
    ended = client.wait_for_orchestration_completion(client.schedule_new_orchestration("empty", input=activities))
    taken_s = time.perf_counter() - started
    ended.raise_if_failed()
    return taken_s


def counting(stack):
    """Counts activities, and the calls that reach a store past the cache. The Azure stores get the same calls."""
    counts = Counter()

    def watch(owner, name, weigh):
        real = getattr(owner, name)

        def counted(*arguments, **options):
            result = real(*arguments, **options)
            counts.update(weigh(result, *arguments))
            return result

        stack.enter_context(patch.object(owner, name, counted))

    def size(body):
        return len(encode_document(body).encode())

    watch(Function, "call", lambda _, function, *rest: {"activities": function.trigger["type"] == "activityTrigger"})
    watch(FolderBlobStore, "create", lambda _, *given: {"blob writes": 1, "blob bytes written": len(given[2])})
    watch(FolderBlobStore, "read", lambda found, *_: {"blob reads": 1, "blob reads that find nothing": found is None})
    watch(FolderBlobStore, "keys", lambda *_: {"blob listings": 1})
    watch(SqliteStateStore, "write", lambda _, *given: {"state writes": 1, "state bytes written": size(given[3])})
    watch(
        SqliteStateStore,
        "read",
        lambda found, *_: {"state reads": 1, "state bytes read": size(found.body) if found else 0},
    )
    return counts


def measure(http, name, take_turn, turns):
    for number in range(_WARM_UP_TURNS):
        take_turn(number)
    # Counted in turns of their own, so that counting is not timed.
    with ExitStack() as stack:
        counts = counting(stack)
        for number in range(turns):
            take_turn(_WARM_UP_TURNS + number)
    activities = round(counts["activities"] / turns)
    turns_s, cpus_s, empties_s = [], [], []
    for number in range(turns):
        started, cpu_started = time.perf_counter(), time.process_time()
        take_turn(_WARM_UP_TURNS + turns + number)
        turns_s.append(time.perf_counter() - started)
        cpus_s.append(time.process_time() - cpu_started)
        empties_s.append(http.post("/empty", json=activities).raise_for_status().json())
    turn_s, empty_s = statistics.median(turns_s), statistics.median(empties_s)
    print(f"{name}: {turn_s * 1000:.1f} ms. {activities} empty activities: {empty_s * 1000:.1f} ms.")
    print(f"  Ratio of medians: {turn_s / empty_s:.2f} (target: at most {TARGET_RATIO}).")
    print(f"  CPU time of a turn, with its caller and the model: {statistics.median(cpus_s) * 1000:.1f} ms.")
    print("  A turn:", ", ".join(f"{total / turns:.1f} {what}" for what, total in sorted(counts.items())))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--turns", type=int, default=100)
    parser.add_argument("--embeddings", choices=("auto", "off"), default="auto")
    parser.add_argument("--blobs-in-memory", action="store_true", help="shows what the ratio owes to blob writes")
    args = parser.parse_args()
    if args.blobs_in_memory:
        memory = MemoryBlobStore()
        for name in ("create", "read", "keys"):
            setattr(FolderBlobStore, name, lambda _, *given, name=name: getattr(memory, name)(*given))
    function_app.app.register_functions(blueprint)
    with running(embeddings=args.embeddings) as service:
        http, service.model.reply = service.http, workload.answer

        def remark(number):
            http.post("/sessions/talk/turns", json={"message": f"Crate {number} has arrived."}).raise_for_status()

        measure(http, "A turn with no data", remark, args.turns)
        workload.upload(http, "table")
        measure(http, "A question about 1,000 rows", lambda number: workload.ask(http, "table", number), args.turns)


if __name__ == "__main__":
    main()
