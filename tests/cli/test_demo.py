import json

import pytest

from shared.suites.seeded import seeded_case
from tests.model_server import prompt_tokens, text_of


@pytest.fixture
def demo(clearhead, service):
    """The baseline passes the ceiling on purpose, so its calls are kept from the fixture's check of that."""

    def run(*arguments):
        result = clearhead("demo", *arguments)
        calls, service.model.calls = service.model.calls, []
        assert result.exit_code == 0, result.stderr
        return result, calls

    return run


def test_the_baseline_is_fair_and_the_figures_are_those_of_the_calls(demo, service):
    service.configure(context_window=8192)
    questions = seeded_case("clinical", "session", 5, 8192).turns
    service.model.reply = lambda request: f"It is {questions[0].expect.number}."
    result, calls = demo("--json", "--seed", "5")
    comparison, appending, compiled = json.loads(result.stdout), calls[:8], calls[8:]

    assert len({(call["model"], call["max_tokens"]) for call in calls}) == 1
    assert all(call["messages"][0]["content"].startswith(calls[0]["messages"][0]["content"]) for call in calls)
    for question, *pair in zip(questions, appending, compiled, strict=True):
        assert all(text_of(call).endswith(question.message) for call in pair)
        assert question.expect.text in text_of(pair[1])
        for rows in question.data.values():
            assert json.dumps(rows, separators=(",", ":")) in text_of(appending[-1])
    assert len(appending[-1]["messages"]) == 16
    assert prompt_tokens(appending[-1]) > 2000 >= max(map(prompt_tokens, compiled))

    for side, sent in (("appending", appending), ("clearhead", compiled)):
        assert [answer["right"] for answer in comparison[side]["answers"]] == [True] + [False] * 7
        assert (comparison[side]["right"], comparison[side]["input_tokens"]) == (1, sum(map(prompt_tokens, sent)))
    assert comparison["appending"]["cost_tokens"] < comparison["appending"]["input_tokens"] / 2


def test_the_table_says_when_the_baseline_overflows(demo, service):
    service.configure(context_window=1500)
    service.model.reply = lambda request: "[/oops]"
    result, calls = demo()
    assert max(map(prompt_tokens, calls)) < 1500
    assert all(text in result.stdout for text in ("[/oops]", "(The prompt no longer", "0 of 8 right"))
