"""Model files, from a folder or from Hugging Face, and the packages that read them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clearhead.core.types.problem import Problem

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # huggingface_hub reads it once, as it is imported


@contextmanager
def local_extra() -> Iterator[None]:
    """Wraps the import of a package that only the `local` extra installs."""
    try:
        yield
    except ImportError as error:
        raise Problem(
            500,
            "local_extra_missing",
            f"Local models and their tokenizers need a package that cannot be imported ({error}).",
            'Install the extra with `pip install "clearhead[local]"`, or use a served model: see docs/models.md.',
        ) from None


def model_file(source: str, filename: str) -> Path:
    """`source` is a folder or a Hugging Face repository. A file that is already cached costs no request."""
    absent = missing(f"{source} is not a folder or a readable Hugging Face repository that holds {filename}.")
    if Path(source).is_dir():
        if not (path := Path(source, filename)).is_file():
            raise absent
        return path

    with local_extra():
        from httpx2 import HTTPError
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from huggingface_hub.errors import HFValidationError, RemoteEntryNotFoundError, RepositoryNotFoundError

    try:
        cached = try_to_load_from_cache(source, filename)
        if cached is None:
            return Path(hf_hub_download(source, filename))
    except (HFValidationError, RemoteEntryNotFoundError, RepositoryNotFoundError):
        raise absent from None
    except (OSError, HTTPError) as error:
        raise Problem(
            503,
            "download_failed",
            f"{filename} of {source} could not be downloaded from Hugging Face ({type(error).__name__}).",
            "Check the name, the network and the free disk space. Once downloaded, a model works offline.",
        ) from None
    if not isinstance(cached, str):  # the cache also remembers which files a repository lacks
        raise absent
    return Path(cached)


def on_disk(source: str, filename: str) -> bool:
    """Makes no request. `source` is one that `model_file` has accepted."""
    if Path(source).is_dir():
        return Path(source, filename).is_file()
    from huggingface_hub import try_to_load_from_cache

    return isinstance(try_to_load_from_cache(source, filename), str)


def missing(cause: str) -> Problem:
    remedy = "Check CLEARHEAD_LOCAL_MODEL and CLEARHEAD_TOKENIZER. A gated repository also needs HF_TOKEN."
    return Problem(500, "model_file_missing", cause, remedy)
