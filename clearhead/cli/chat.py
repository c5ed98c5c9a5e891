"""`clearhead chat`."""

import secrets
import shlex
import sys
from typing import Annotated

from typer import Exit, Option

from clearhead.cli.options import Data, DataDir, DateOrder, Decimal, Encoding, FirstYear, Header, ProfileChoice
from clearhead.cli.terminal import note


def chat(
    session: Annotated[str | None, Option(metavar="ID", help="The session to start or resume.")] = None,
    data: Data = None,
    profile: ProfileChoice = None,
    data_dir: DataDir = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    first_year: FirstYear = None,
    header: Header = None,
) -> None:
    """Talk in a stored session, a line at a time."""
    import function_app
    from clearhead.cli.conversation import Conversation, input_lines
    from clearhead.cli.environment import chosen_profile, overridden
    from clearhead.cli.files import read_files, store_files
    from clearhead.cli.warm_up import load_models
    from clearhead.client import connect
    from clearhead.host import local_host
    from shared.runtime import runtime
    from shared.types.read_options import ReadOptions

    files, session_id = read_files(data or []), session or secrets.token_hex(4)
    options = ReadOptions(
        date_order=date_order, decimal=decimal, encoding=encoding, first_year=first_year, header=header
    )
    with overridden({"CLEARHEAD_DATA_DIR": data_dir}), chosen_profile(profile) as name:
        service = runtime()
        with local_host(function_app.app, timers=False) as origin, connect(origin, session_id, name) as client:
            state = client.edit()
            load_models(service, service.profile(state.profile).profile)
            store_files(client, files, options)
            note(f"Turn {state.turn_count + 1} of --session {shlex.quote(session_id)}. /help lists the commands.")
            failures = Conversation(client, options).run(input_lines())
    if failures and not sys.stdin.isatty():  # a script has no other way to notice
        raise Exit(1)
