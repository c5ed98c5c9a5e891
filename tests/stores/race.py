import threading
from concurrent.futures import ThreadPoolExecutor


def race(runner, count=8):
    """Starts `runner(0)` to `runner(count - 1)` together, and returns their results."""
    start = threading.Barrier(count)

    def run(number):
        start.wait()
        return runner(number)

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(run, range(count)))
