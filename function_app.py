"""The Azure Functions entry point."""

import azure.durable_functions as df

from activities import (
    call_model,
    call_webhook,
    check_budget,
    classify_needs,
    fail_cell,
    finish_run,
    load_slices,
    merge_findings,
    persist_state,
    pick_cells,
    play_cell,
    release_claim,
    run_subagent,
    run_tool,
)
from api import (
    audit,
    calibrations,
    data,
    gateway,
    health,
    history,
    pages,
    privacy,
    runs,
    service,
    sessions,
    sweep,
    turns,
)
from orchestrators import suite, turn

app = df.DFApp()

for module in (
    *(service, turns, sessions, data, history, gateway, sweep),
    *(audit, health, privacy),
    turn,
    *(classify_needs, load_slices, check_budget, call_model, run_tool, persist_state, release_claim),
    *(run_subagent, merge_findings, call_webhook),
    *(runs, calibrations, pages),
    *(suite, pick_cells, play_cell, fail_cell, finish_run),
):
    app.register_functions(module.blueprint)
