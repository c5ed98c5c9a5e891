"""Turns options into settings. The service reads those from the environment alone, as it does on Azure."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import yaml

from clearhead.cli.exits import last_acts
from clearhead.core.types.problem import Problem
from shared.profiles.loader import read_profile
from shared.profiles.schema import Profile
from shared.runtime import reset_runtime


@contextmanager
def overridden(variables: Mapping[str, str | Path | None]) -> Iterator[None]:
    """None is an option that was not given, and leaves its variable as it is."""
    given = {name: str(value) for name, value in variables.items() if value is not None}
    before = {name: os.environ[name] for name in given if name in os.environ}
    os.environ.update(given)
    reset_runtime()
    try:
        yield
    finally:
        for name in given:
            del os.environ[name]
        os.environ.update(before)
        reset_runtime()


@contextmanager
def temporary_store() -> Iterator[None]:
    """A folder, even where Azure stores are configured: a throwaway session has no place in those."""
    with (
        _temporary_folder() as folder,
        overridden({"CLEARHEAD_DATA_DIR": folder, "CLEARHEAD_BLOB_URL": "", "CLEARHEAD_COSMOS_URL": ""}),
    ):
        yield


@contextmanager
def chosen_profile(name_or_file: str | None) -> Iterator[str | None]:
    """Yields the name by which the service knows the profile."""
    path = Path(name_or_file or "")
    if path.suffix.lower() not in (".yaml", ".yml"):
        yield name_or_file
        return
    try:
        profile = read_profile(path)
    except OSError as error:
        raise Problem(422, "no_file", f"{path} cannot be read: {error.strerror}.", "Check the path.") from None
    shared_data = {name: (path.parent / file).absolute() for name, file in profile.shared_data.items()}
    with only_profile(path.stem, profile.model_copy(update={"shared_data": shared_data})):
        yield path.stem


@contextmanager
def only_profile(name: str, profile: Profile) -> Iterator[None]:
    """In a folder of its own, since the service takes every YAML file beside it for a profile too."""
    with _temporary_folder() as folder, overridden({"CLEARHEAD_PROFILES": folder}):
        # Some defaults depend on the model, and one that is written down no longer would.
        as_given = profile.model_dump(mode="json", include={"models", "evidence"}, exclude_unset=True)
        whole = profile.model_dump(mode="json", exclude={"models", "evidence"})
        written = yaml.safe_dump(whole | as_given, sort_keys=False)
        (folder / f"{name}.yaml").write_text(written, "utf-8")
        yield


@contextmanager
def _temporary_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="clearhead-"))
    # Again at exit: an activity that outlives an interrupted command may write to it once more.
    last_acts.callback(shutil.rmtree, folder, ignore_errors=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
