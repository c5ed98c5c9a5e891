from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Barrier, Thread

from shared.stores.azure_blob import AzureBlobStore

THREADS = 24


def test_threads_that_call_together_keep_their_connections():
    together, ports = Barrier(THREADS, timeout=30), set()

    class Storage(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_PUT(self):
            ports.add(self.client_address[1])
            together.wait()
            self.send_response(201)
            self.send_header("Content-Length", "0")
            self.end_headers()

    class Server(ThreadingHTTPServer):
        request_queue_size = THREADS

    with Server(("127.0.0.1", 0), Storage) as server, ThreadPoolExecutor(THREADS) as threads:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        blobs = AzureBlobStore(f"http://127.0.0.1:{server.server_port}/account", "blobs", "a2V5")
        for _ in range(2):
            assert all(threads.map(lambda n: blobs.create(f"a/{n}", b""), range(THREADS)))
        server.shutdown()
    assert len(ports) == THREADS
