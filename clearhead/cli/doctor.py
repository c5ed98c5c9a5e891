"""`clearhead doctor`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from typer import Exit

from clearhead.cli.options import DataDir, Profiles
from clearhead.cli.terminal import say

if TYPE_CHECKING:
    from clearhead.cli.checks import Finding

_STYLES = {"ok": "", "warn": "yellow", "FAIL": "bold red"}


def doctor(data_dir: DataDir = None, profiles: Profiles = None) -> None:
    """Check the settings, profiles, stores and models.

    Each model gets one call of a few tokens. The exit code is 1 if a check fails.
    """
    from clearhead.cli.checks import run_checks
    from clearhead.cli.environment import overridden

    with overridden({"CLEARHEAD_DATA_DIR": data_dir, "CLEARHEAD_PROFILES": profiles}):
        report(run_checks())


def report(findings: Iterable["Finding"]) -> None:
    failed = False
    for finding in findings:
        say(f"{finding.verdict:<5} {finding.part}: {finding.detail}", _STYLES[finding.verdict])
        if finding.remedy:
            say(f"      {finding.remedy}")
        failed |= finding.verdict == "FAIL"
    if failed:
        raise Exit(1)
