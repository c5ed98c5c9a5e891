"""`clearhead demo`."""

from typing import Annotated

from typer import Option

from clearhead.cli.terminal import out, working

# A small model can ramble for minutes. Both sides get the same limit.
_LOCAL_OUTPUT_TOKENS = 80
# The record is sized for this window, since a CPU would take many minutes to read a larger one.
_LOCAL_WINDOW_TOKENS = 4096


def demo(
    seed: Annotated[int, Option(metavar="N", help="Picks the record's values, and those that are asked for.")] = 1,
    as_json: Annotated[bool, Option("--json", help="Print the comparison as JSON, and nothing else.")] = False,
) -> None:
    """Compare Clearhead with appending everything.

    Plays one made-up clinical session of eight turns on the same model, both ways.
    """
    import function_app
    from clearhead.cli.comparison_table import comparison_table
    from clearhead.cli.environment import only_profile, temporary_store
    from clearhead.cli.warm_up import load_models
    from clearhead.client import connect
    from clearhead.demo.comparison import INSTRUCTIONS, compare
    from clearhead.host import local_host
    from shared.profiles.schema import Models, Profile
    from shared.runtime import runtime
    from shared.settings import read_settings
    from shared.suites.seeded import seeded_case

    with temporary_store():
        models = Models(max_output_tokens=_LOCAL_OUTPUT_TOKENS) if read_settings().runs_locally else Models()
        profile = Profile(instructions=INSTRUCTIONS, models=models)
        with only_profile("demo", profile):
            load_models(runtime(), profile)
            with local_host(function_app.app, timers=False) as origin, connect(origin, "demo", "demo") as session:
                model = runtime().main_model(profile)
                window = _LOCAL_WINDOW_TOKENS if read_settings().runs_locally else model.budget.window_tokens
                questions = seeded_case("clinical", "session", seed, window).turns
                comparison = compare(seed, questions, session, model, profile, working)
    if as_json:
        print(comparison.model_dump_json(indent=2))
    else:
        out.print(comparison_table(comparison))
