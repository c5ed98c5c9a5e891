import pytest
from azure.functions.timer import TimerRequest

import function_app
from api.engine import DurableEngine
from clearhead.host.functions import Function, list_functions


@pytest.fixture
def easy_auth(service, monkeypatch):
    monkeypatch.setenv("WEBSITE_AUTH_ENABLED", "True")


@pytest.fixture
def engine(service, monkeypatch):
    """The running host's engine, as a handler gets it."""
    clients = []
    with monkeypatch.context() as patch:
        patch.setattr("api.route.DurableEngine", clients.append)
        service.http.get("/health")
    return DurableEngine(clients[0])


@pytest.fixture
def fire(service, monkeypatch):
    """Fires one of the app's timers, as the running host would."""
    bindings, call = [], Function.call
    with monkeypatch.context() as patch:
        patch.setattr(Function, "call", lambda *given: bindings.append(given[-1]) or call(*given))
        service.http.get("/health")
    functions = {function.name: function for function in list_functions(function_app.app)}
    return lambda name: functions[name].call(TimerRequest(), bindings[0])
