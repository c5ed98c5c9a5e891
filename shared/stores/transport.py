"""The Azure SDKs' HTTP transport, with room for every thread of an instance."""

from azure.core.pipeline.transport import RequestsTransport
from requests.adapters import HTTPAdapter

CONNECT_S, READ_S = 5, 15
_CONNECTIONS = 256


def pooled_transport() -> RequestsTransport:
    """The SDKs keep 10 connections. Each call beyond those shakes hands anew, and then closes its socket."""
    transport = RequestsTransport(connection_timeout=CONNECT_S, read_timeout=READ_S)
    transport.open()
    for adapter in transport.session.adapters.values() if transport.session else ():
        if isinstance(adapter, HTTPAdapter):
            adapter.init_poolmanager(connections=10, maxsize=_CONNECTIONS)
    return transport
