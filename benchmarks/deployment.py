"""Builds and unpacks the deployment zip, has Azure's Python worker index it, and takes turns.

    python -m benchmarks.deployment

Needs uv or pip, and Node.js. The Functions host cannot run here, so the local host serves the unpacked app, on
Azurite and cosmosdb-server, with a scripted model.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
import zipfile
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from clearhead.bundle import APP_ROOT, app_files, write_bundle
from clearhead.emulators import azure_emulators
from clearhead.packages import SITE_PACKAGES, package_files
from tests.model_server import ModelServer, text_of

_INDEX_RUNS = 3
_WORKER = ("azure-functions-runtime",)
_LOCAL_HOST = ("croniter",)


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        archive, app, host = folder / "clearhead.zip", folder / "app", folder / "host"
        installed = package_files(APP_ROOT / "requirements.txt", folder / "packages")
        write_bundle({**app_files("scheduler", APP_ROOT / "examples" / "profiles"), **installed}, archive)
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(app)
        packages = app / SITE_PACKAGES
        # Azure supplies the worker. What stands in for its host lies apart too, and comes last on the path.
        _install(host, *(f"{name}=={version(name)}" for name in (*_WORKER, *_LOCAL_HOST)))
        shutil.copytree(APP_ROOT / "clearhead", host / "clearhead")
        installed_mb = sum(path.stat().st_size for path in packages.rglob("*") if path.is_file()) / 2**20
        print(f"Zip: {archive.stat().st_size / 2**20:.1f} MB. Its packages, unpacked: {installed_mb:.0f} MB.")

        def probe(task: str, settings: dict[str, str]) -> dict[str, float]:
            # -S hides this environment's packages. -B, as the app's folder is read-only on Azure.
            command = [sys.executable, "-S", "-B", str(Path(__file__).with_name("deployment_probe.py")), task]
            environment = settings | {"PYTHONPATH": os.pathsep.join(map(str, (app, packages, host)))}
            done = subprocess.run(command, cwd=app, env=environment, stdout=subprocess.PIPE, check=True)
            return dict(json.loads(done.stdout))

        for state in ("bytecode", "no bytecode"):
            if state == "no bytecode":  # as azd uploads them
                for cache in list(packages.rglob("__pycache__")):
                    shutil.rmtree(cache)
            runs = [probe("index", {}) for _ in range(_INDEX_RUNS)]
            wall_s, cpu_s, exporter_s = (
                statistics.median(run[name] for run in runs) for name in ("wall_s", "cpu_s", "exporter_s")
            )
            print(
                f"Packages with {state}: {runs[0]['functions']} functions indexed in {wall_s:.2f} s "
                f"({cpu_s:.2f} s of CPU). Importing the exporter adds {exporter_s:.2f} s."
            )

        with azure_emulators(folder) as stores, ModelServer(_answer) as model:
            settings = {"CLEARHEAD_MODEL_URL": model.url, "CLEARHEAD_MODEL": "main", "CLEARHEAD_PROFILES": "profiles"}
            started = time.monotonic()
            figures = probe("serve", stores | settings | {"CLEARHEAD_CONTEXT_WINDOW": "128000"})
        print(f"Served on the emulators, in {time.monotonic() - started:.0f} s:")
        for name, value in figures.items():
            print(f"  {name}: {value:,.2f}")


def _answer(request: dict[str, object]) -> str:
    return "The stock is 731." if "731" in text_of(request) else "There is no record of it."


def _install(target: Path, *arguments: str) -> None:
    """Without dependencies, so that a package that is missing from the list is missing from the install."""
    uv = shutil.which("uv") or shutil.which("uv", path=APP_ROOT / ".bootstrap" / "bin")
    installer = (
        [uv, "pip", "install", "--python", sys.executable]
        if uv
        else [sys.executable, "-m", "pip", "install", "--no-compile"]
    )
    subprocess.run([*installer, "--quiet", "--no-deps", "--target", str(target), *arguments], check=True)


if __name__ == "__main__":
    main()
