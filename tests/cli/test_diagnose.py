import json
from pathlib import Path

import pytest

from tests.health.talk import talk, tool

SOUND = talk("The fee is $5.")
ROTTEN = talk("The fee is $5.", "The fee is $9.", tool("view", "port: 80", path="app.yaml") * 5)


def lines(records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize("content", [json.dumps(ROTTEN), lines(ROTTEN), json.dumps({"id": 1, "log": ROTTEN}, indent=1)])
def test_one_transcript(clearhead, content):
    Path("t.json").write_text(content)
    result = clearhead("diagnose", "t.json")
    assert result.exit_code == 0
    for expected in ("Status: rot_confirmed", "contradiction, turns 1, 2", "> The fee is $9.", "Handoff note:"):
        assert expected in result.stdout


@pytest.mark.parametrize("content", [json.dumps([SOUND, ROTTEN]), lines([{"messages": SOUND}, {"messages": ROTTEN}])])
def test_many_from_stdin(clearhead, content):
    assert "2 transcripts: 1 healthy, 1 rot_confirmed" in clearhead("diagnose", "-", input=content).stdout
    result = clearhead("diagnose", "-", "--json", "--fail-on", "rot_risk", input=content)
    assert [json.loads(line)["status"] for line in result.stdout.splitlines()] == ["healthy", "rot_confirmed"]
    assert result.exit_code == 1


def test_a_profile_supplies_the_thresholds(clearhead):
    Path("p.yaml").write_text("health: {ignore: [contradiction, tool_churn]}")
    assert "Status: healthy" in clearhead("diagnose", "-", "--profile", "p.yaml", input=lines(ROTTEN)).stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no transcript"),
        ("[]", "holds no transcript"),
        (f"{lines(SOUND)}\n{{oops", "line 3"),
        ('{"a": 1}', "no list of messages"),
        ('[{"role": "robot"}]', "Message 1 is not"),
    ],
)
def test_a_bad_file_is_explained(clearhead, content, cause):
    result = clearhead("diagnose", "-", input=content)
    assert result.exit_code == 1
    assert cause in result.stderr


def test_the_agents_sdk_s_history_is_read(clearhead):
    call = {"type": "function_call", "call_id": "c", "name": "view", "arguments": '{"path": "a"}'}
    history = [
        {"role": "user", "content": "Fix it."},
        *[call, {"type": "function_call_output", "call_id": "c", "output": "80"}] * 5,
    ]
    assert "tool_churn" in clearhead("diagnose", "-", input=json.dumps(history)).stdout
