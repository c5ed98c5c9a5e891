"""`clearhead preflight`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from clearhead.cli.doctor import report

Parameters = Annotated[
    Path, Option("--parameters", metavar="FILE", help="The template's parameters, as azd reads them.")
]


def preflight(parameters: Parameters = Path("infra/main.parameters.json")) -> None:
    """Check that a subscription can take the template.

    Asks `az` for the region's models, the quota and the providers, and creates nothing. The exit code is 1 if a check
    fails.
    """
    from clearhead.cli.subscription import check_subscription, read_parameters

    report(check_subscription(read_parameters(parameters)))
