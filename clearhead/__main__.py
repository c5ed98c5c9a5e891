"""Starts the `clearhead` command."""

import sys
from pathlib import Path


def put_app_on_path() -> None:
    """The Functions tree has plain names, such as `shared`, so only a process that runs it is given them.

    A wheel carries the tree inside this package. In a checkout it is beside it.
    """
    here = Path(__file__).parent
    sys.path.insert(0, str(here / "app" if (here / "app").is_dir() else here.parent))


def main() -> None:
    put_app_on_path()
    from clearhead.cli import app

    app()


if __name__ == "__main__":
    main()
