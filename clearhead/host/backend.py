"""Microsoft's in-memory Durable Task backend, changed where a server needs more than a unit test does."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import grpc
from durabletask.internal import orchestrator_service_pb2 as pb
from durabletask.internal.orchestrator_service_pb2_grpc import add_TaskHubSidecarServiceServicer_to_server
from durabletask.testing.in_memory_backend import InMemoryOrchestrationBackend, OrchestrationInstance

# Each caller that waits for an orchestration holds one. More than the app's handlers, so the worker gets through.
_THREADS = 1024


class Backend(InMemoryOrchestrationBackend):
    def start(self) -> str:
        """The original listens on every interface, with 10 threads."""
        self._server = grpc.server(ThreadPoolExecutor(_THREADS, "engine"), options=[("grpc.so_reuseport", 0)])
        add_TaskHubSidecarServiceServicer_to_server(self, self._server)  # type: ignore[no-untyped-call]
        port = self._server.add_insecure_port("127.0.0.1:0")
        self._server.start()
        return f"127.0.0.1:{port}"

    def stop(self, grace: float | None = None) -> None:
        super().stop(grace)
        # Threads that still wait for an orchestration would keep the process alive.
        with self._lock:
            self.reset()  # type: ignore[no-untyped-call]
            self._shutdown_event.set()

    def purge_finished(self, older_than_s: float) -> None:
        cutoff = datetime.now(UTC) - timedelta(seconds=older_than_s)
        with self._lock:
            for instance in list(self._instances.values()):
                if self._is_terminal_status(instance.status) and instance.last_updated_at <= cutoff:
                    del self._instances[instance.instance_id]

    def StartInstance(
        self, request: pb.CreateInstanceRequest, context: grpc.ServicerContext
    ) -> pb.CreateInstanceResponse:
        """On Azure the id of a finished orchestration runs again. The original refuses it."""
        with self._lock:
            if self._is_finished(request.instanceId):
                del self._instances[request.instanceId]
            return super().StartInstance(request, context)

    def CompleteActivityTask(
        self, request: pb.ActivityResponse, context: grpc.ServicerContext
    ) -> pb.CompleteTaskResponse:
        """The original takes an exception with no message for a success."""
        if request.HasField("failureDetails") and not request.failureDetails.errorMessage:
            request.failureDetails.errorMessage = request.failureDetails.errorType
        return super().CompleteActivityTask(request, context)

    def _enqueue_orchestration(self, instance_id: str) -> None:
        # An instance that is being replayed is queued when its replay ends. Queued sooner, it sends the dispatcher
        # to sleep for 100 ms, with every other instance behind it.
        if instance_id not in self._orchestration_in_flight and not self._is_finished(instance_id):
            super()._enqueue_orchestration(instance_id)

    def _wait_for_state(
        self, instance_id: str, predicate: Callable[[OrchestrationInstance], bool], timeout: float | None
    ) -> OrchestrationInstance | None:
        if self._shutdown_event.is_set():
            return None
        # The original reads no timeout as 30 s, after which a parent never hears from its sub-orchestration.
        timeout_s = threading.TIMEOUT_MAX if timeout is None else min(max(timeout, 0.001), threading.TIMEOUT_MAX)
        return super()._wait_for_state(instance_id, predicate, timeout_s)

    def _is_finished(self, instance_id: str) -> bool:
        instance = self._instances.get(instance_id)
        return instance is not None and self._is_terminal_status(instance.status)
