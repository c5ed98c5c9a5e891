import json

import pytest

from clearhead.core.functions import check
from clearhead.core.grounding.arguments import MAX_VALUES, check_call
from clearhead.core.grounding.sources import Sources
from clearhead.core.types.chat import ToolCall
from clearhead.core.types.evidence import Line, Reading
from clearhead.core.types.grounding import Grounding
from tests.grounding.lines import prose
from tests.scripts import in_order
from tests.tools.shop import call as scripted_call

SOURCES = [
    *prose('{"order": "KT-20417", "paid": 1084.50, "note": "card:\\nvisa_7730", "user": 4471, "on": "May 20, 2026"}'),
    *prose("Zo\\u00eb, ann@example.com, zip 00501, code QXRTZB"),
    Line(ref="sql", readings=(Reading(label="x", value="ZZ-999", literal=True),)),
]


def flagged(arguments, **named):
    call = ToolCall(id="c", name="t", arguments=arguments if isinstance(arguments, str) else json.dumps(arguments))
    return [
        (one.argument, one.value) for one in Grounding().plus(*check_call(call, Sources(SOURCES), named)).unverified
    ]


@pytest.mark.parametrize("value", ["KT-20417", "#kt-20417", "visa_7730", "Ann@example.com", "00501"])
def test_a_copied_identifier_is_traced(value):
    assert flagged({"a": value}) == []


@pytest.mark.parametrize("value", ["KT-20471", "KT-2041", "T-20417", "ann@example.org", "00502", "ZZ-999"])
def test_an_invented_one_is_flagged_at_any_depth(value):
    assert flagged({"a": [{"b": value}]}) == [("t.a.b", value)]


@pytest.mark.parametrize(("key", "true", "false"), [("user_id", 4471, 4472), ("bookingId", "QXRTZB", "QXRTZC")])
def test_a_key_can_say_that_a_value_is_an_identifier(key, true, false):
    assert (flagged({key: true}), flagged({key: false})) == ([], [(f"t.{key}", str(false))])


@pytest.mark.parametrize(
    "arguments",
    [{"n": 4200, "on": "2031-01-01", "text": "use sha256", "path": "a/b2.py", "id": "9"}, "not JSON", "[" * 9999, "7"],
    ids=range(4),
)
def test_the_rest_is_the_models_to_write(arguments):
    assert flagged(arguments) == []


@pytest.mark.parametrize(
    ("true", "false"),
    [(1084.5, 1084), (1084.5, -1084.5), ("1,084.50", 84.5), ("2026-05-20", "2026-05-21"), ("Zoë", "Zo")],
)
def test_a_named_argument_must_be_exact(true, false):
    assert flagged({"a": {"b": true}}, a="trace") == []
    assert flagged({"a": {"b": false}}, a="trace") == [("t.a.b", str(false))]


def test_an_argument_can_be_skipped():
    assert flagged({"key": "NEW-1"}, key="skip") == []


def test_a_call_that_is_too_long_to_check_is_flagged():
    assert len(flagged({f"k{n}": "KT-20417" for n in range(MAX_VALUES + 5)})) == 1


def calling(tool, **arguments):
    call = {"id": "c", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def after(*steps):
    """Each step is a call and its result."""
    history = [{"role": "user", "content": "Mend the project in /app."}]
    for call, result in steps:
        history += [call, {"role": "tool", "tool_call_id": "c", "content": result}]
    return history


WORK = after(
    (calling("bash", command="ls src"), "src/parser.py\nutil.py"),
    (calling("write_file", path="notes/plan.md", text="Start on 2031-04-05, order NEW-123."), "Done."),
    (calling("read_file", path="src/lexer.py"), "No such file."),
)


@pytest.mark.parametrize(
    ("call", "is_flagged"),
    [
        (calling("read_file", path="src/parser.py"), False),
        (calling("read_file", path="/app/src/util.py"), False),
        (calling("edit_file", file_path="notes/plan.md"), False),
        (calling("write_file", path="src/lexer.py"), False),
        (calling("str_replace_editor", command="create", path="src/lexer.py"), False),
        (calling("read_file", path="src/lexer.py"), True),
        (calling("edit_file", file_path="lib/parser.py"), True),
        (calling("str_replace_editor", command="view", path="src/parsers.py"), True),
        (calling("cancel", order_id="NEW-123"), True),
    ],
)
def test_a_path_that_is_read_or_edited_must_have_been_seen(call, is_flagged):
    assert check(call, WORK).faults_a_call == is_flagged


def test_what_the_model_wrote_in_a_call_is_neither_a_source_nor_news():
    found = check("We start on April 5, 2031.", WORK)
    assert found.holds and not found.verified and found.unchecked


@pytest.mark.parametrize("text", ["[Folded: ref 7, 900 tokens.]", "a\n[Folded: ref 3]\nb", "[Folded"])
def test_a_mark_that_is_copied_into_a_call_is_flagged(text):
    [flag] = check(calling("write_file", files=[{"text": text}]), after((calling("look"), text))).unverified
    assert flag.argument == "write_file.files.text" and flag.value.startswith("[Folded") and flag.value in text


def test_and_in_arguments_that_are_not_json():
    assert flagged('{"text": "[Folded: ref 7]') == [("t", "[Folded: ref 7]")]


def test_an_error_that_repeats_an_invented_identifier_is_no_source_for_it():
    looking, cancelling = (calling(tool, order_id="KT-99999") for tool in ("get_order", "cancel"))
    assert check(cancelling, after((looking, "Error: no order KT-99999."))).faults_a_call
    assert not check(cancelling, after((looking, json.dumps({"id": "KT-99999", "items": ["lamp"] * 60})))).faults_a_call
    assert not check(
        cancelling, after((calling("find", who="me"), "KT-99999"), (looking, "KT-99999: ok"))
    ).faults_a_call


@pytest.mark.parametrize("result", ["Error: no order KT-99999.", {"error": "no order KT-99999"}])
def test_nor_in_a_turn_where_the_side_effect_then_waits_for_approval(service, result):
    schema = {"type": "object", "properties": {"order_id": {"type": "string"}}}
    tools = [{"name": name, "description": "Does it.", "parameters": schema, "client": True} for name in ("get", "end")]
    service.profile(tools=[tools[0] | {"side_effects": False}, tools[1] | {"side_effects": True}])
    service.model.reply = in_order(*(scripted_call(name, order_id="KT-99999") for name in ("get", "end")))
    [waiting] = service.turn("End my order.")["tool_calls"]
    [second] = service.turn("", tool_results=[{"id": waiting["id"], "content": result}])["tool_calls"]
    assert (second["name"], second["needs"]) == ("end", "approval")
