"""Azure's HTTP streaming extension. Importing it turns streaming on, for the whole app."""

import logging
from functools import partial

from azurefunctions.extensions.http.fastapi import Request, web
from fastapi import FastAPI

__all__ = ["Request"]

# The worker serves through uvicorn and FastAPI, and the extension takes no options for either. Both would record every
# URL, which holds the user's names for sessions and data, and may hold the function key.
logging.getLogger("uvicorn.access").addFilter(lambda record: False)
web.FastAPI = partial(FastAPI, telemetry={"tracing": False, "metrics": False, "logs": False})
