"""The part of benchmarks/deployment.py that runs inside the unpacked zip. It prints its figures as JSON."""

import importlib
import json
import statistics
import sys
import time
from collections import Counter
from types import SimpleNamespace
from typing import Any

_TURNS = 20
_ROWS = 1000


def index() -> dict[str, float]:
    started, started_cpu = time.perf_counter(), time.process_time()
    from azure_functions_runtime import functions, loader
    from azure_functions_runtime.bindings import meta

    # The host supplies these enums over gRPC.
    protos = SimpleNamespace(BindingInfo=SimpleNamespace(out=1, inout=2, undefined=0))
    meta.load_binding_registry()
    registry = functions.Registry()
    found = [registry.add_indexed_function(each, protos) for each in loader.index_function_app("function_app.py")]
    indexed, cpu_s = time.perf_counter(), time.process_time() - started_cpu
    # Only imported. Configuring it would call Azure.
    importlib.import_module("azure.monitor.opentelemetry")
    exporter_s = time.perf_counter() - indexed
    return {"functions": len(found), "wall_s": indexed - started, "cpu_s": cpu_s, "exporter_s": exporter_s}


def serve() -> dict[str, float]:
    import httpx2

    import function_app
    from clearhead.host import local_host
    from clearhead.host.functions import Function
    from shared.stores.azure_blob import AzureBlobStore
    from shared.stores.cosmos import CosmosStateStore

    calls: Counter[str] = Counter()
    _count(calls, AzureBlobStore, create="blob writes", read="blob reads", keys="blob listings")
    _count(calls, CosmosStateStore, write="Cosmos writes", read="Cosmos reads")
    _count(calls, Function, call="HTTP and activity executions")
    table = "item,stock\nflange,731\n" + "".join(f"part-{n},{n % 500}\n" for n in range(_ROWS - 1))
    with local_host(function_app.app) as origin, httpx2.Client(base_url=f"{origin}/api/v1", timeout=120) as http:
        http.put("/sessions/s/data/stock", content=table, headers={"Content-Type": "text/csv"}).raise_for_status()
        calls.clear()
        durations_s, tokens = [], []
        for _ in range(_TURNS):
            started = time.perf_counter()
            response = http.post("/sessions/s/turns", json={"message": "What is the stock of the flange?"})
            durations_s.append(time.perf_counter() - started)
            turn = response.raise_for_status().json()
            assert [each["value"] for each in turn["grounding"]["verified"]] == ["731"], turn
            tokens.append(turn["receipt"]["prompt_tokens"])
        figures = {f"{name} a turn": count / _TURNS for name, count in sorted(calls.items())}
        http.delete("/sessions/s").raise_for_status()
    timings = {"first turn, s": durations_s[0], "median turn, s": statistics.median(durations_s)}
    return timings | {"prompt tokens a turn": statistics.mean(tokens)} | figures


def _count(calls: Counter[str], owner: type, **labels: str) -> None:
    def counted(method: Any, label: str) -> Any:
        def call(*arguments: Any, **options: Any) -> Any:
            calls[label] += 1
            return method(*arguments, **options)

        return call

    for name, label in labels.items():
        setattr(owner, name, counted(getattr(owner, name), label))


if __name__ == "__main__":
    print(json.dumps({"index": index, "serve": serve}[sys.argv[1]]()))
