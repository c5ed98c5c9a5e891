"""`clearhead serve`."""

import threading
from contextlib import ExitStack
from typing import Annotated

from typer import Option

from clearhead.cli.exits import exit_soon
from clearhead.cli.options import DataDir, Profiles
from clearhead.cli.terminal import note, say


def serve(
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = 7071,
    data_dir: DataDir = None,
    profiles: Profiles = None,
    azurite: Annotated[
        bool, Option("--azurite", help="Use the Blob and Cosmos DB emulators, which keep nothing. Needs Node.js.")
    ] = False,
) -> None:
    """Serve the HTTP API on 127.0.0.1."""
    import function_app
    from api.call import PREFIX
    from clearhead.cli.environment import overridden
    from clearhead.cli.warm_up import warm_up
    from clearhead.host import local_host
    from clearhead.host.server import listen
    from shared.runtime import runtime

    try:
        with ExitStack() as running:
            running.enter_context(overridden({"CLEARHEAD_DATA_DIR": data_dir, "CLEARHEAD_PROFILES": profiles}))
            settings = runtime().settings
            listen(port).close()  # a port in use is refused now, and not after a download
            if azurite:
                from clearhead.emulators import azure_emulators

                note("Starting the emulators...")
                running.enter_context(overridden(running.enter_context(azure_emulators(settings.data_dir))))
            warm_up(runtime())
            origin = running.enter_context(local_host(function_app.app, port))
            store = "the emulators, until exit" if azurite else settings.blob_url or settings.data_dir.absolute()
            note(f"Profiles: {', '.join(runtime().profiles)}. Sessions are kept in {store}. Ctrl-C stops the server.")
            say(f"Listening on {origin}{PREFIX}")
            threading.Event().wait()
    except KeyboardInterrupt:
        note("Stopped.")
        exit_soon(0)
