from functools import cache

import httpx2
import pytest

from tests.emulator_fixtures import azure_env  # noqa: F401
from tests.service import origin, service  # noqa: F401


@pytest.fixture(scope="session", autouse=True)
def trust_store_read_once():
    """Each new HTTP client would read it, which takes 40 ms, and most tests make several."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("httpx2._transports.default.create_ssl_context", cache(httpx2.create_ssl_context))
        yield
