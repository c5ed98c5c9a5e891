"""`clearhead package`."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from typer import Option

from clearhead.cli.options import Profiles
from clearhead.cli.terminal import say

Backend = Annotated[Literal["scheduler", "storage"], Option("--backend", help="The template's durableBackend.")]
Out = Annotated[Path, Option("--out", metavar="PATH", help="A .zip file, or a new folder.")]
Packages = Annotated[
    bool, Option("--packages/--no-packages", help="Without them, the zip needs a remote build, which may time out.")
]


def package(
    backend: Backend = "scheduler",
    profiles: Profiles = None,
    out: Out = Path("dist/clearhead.zip"),
    packages: Packages = True,
) -> None:
    """Build the zip that is deployed to Azure.

    It holds the app, its packages built for Azure, the profiles and the files that they name.
    """
    from clearhead.bundle import APP_ROOT, app_files, write_bundle
    from clearhead.packages import package_files

    if profiles is None and (folder := os.environ.get("CLEARHEAD_PROFILES")):
        profiles = Path(folder)
    files = app_files(backend, profiles)
    with TemporaryDirectory() as scratch:
        installed = package_files(APP_ROOT / "requirements.txt", Path(scratch)) if packages else {}
        write_bundle({**files, **installed}, out)
    say(str(out))
