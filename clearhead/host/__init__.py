"""The local host: runs a Durable Functions app in this process. It knows nothing of what the app does."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import azure.durable_functions as df


@contextmanager
def local_host(app: df.DFApp, port: int = 0, *, timers: bool = True) -> Iterator[str]:
    """Serves the app on 127.0.0.1 from background threads, and yields its origin. Port 0 picks a free one."""
    # These import `shared`, which in an installed copy is not on the path until the app has been imported.
    from clearhead.host.engine import run_engine
    from clearhead.host.functions import list_functions
    from clearhead.host.http import HttpApp
    from clearhead.host.server import listen, serve
    from clearhead.host.timers import run_timers

    functions = list_functions(app)
    with ExitStack() as running:
        listener = running.enter_context(listen(port))
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        client_binding = running.enter_context(run_engine(functions))
        if timers:
            running.enter_context(run_timers(functions, client_binding))
        running.enter_context(serve(HttpApp(functions, client_binding), listener))
        yield origin
