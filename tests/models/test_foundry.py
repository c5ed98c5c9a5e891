"""Against a loopback server, with a credential that signs in nowhere."""

import pytest
from azure.core.credentials import AccessToken
from azure.core.exceptions import ClientAuthenticationError

from clearhead.core.types.chat import Reply, Usage
from shared.models.connect import chat_model, embedder
from shared.settings import Settings
from tests.models.calls import CALL, CITY, TOOL_ROUND, complete, problem_of

CALL_ITEM = {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": '{"city":"Oslo"}'}
TEXT_ITEM = {"type": "message", "content": [{"type": "output_text", "text": "Cold."}]}


class Credential:
    signed_in = True

    def get_token(self, *scopes, **options):
        if not self.signed_in:
            raise ClientAuthenticationError("Nobody is signed in.")
        return AccessToken(f"for {scopes[0]}", 2**40)


@pytest.fixture
def settings(server, monkeypatch):
    monkeypatch.setattr("shared.credential.azure_credential", Credential)
    project = f"{server.origin}/api/projects/clinic"
    return Settings(project_endpoint=project, model_deployment_name="gpt-4o", embedding_model="vectors")


def response(*output, **fields):
    usage = {"input_tokens": 70, "output_tokens": 9}
    return 200, {"model": "gpt-5-2025-08-07", "output": output, "usage": usage, **fields}


def test_a_tool_round_is_sent_keyless_and_unstored(server, settings):
    server.reply = lambda request: response({"type": "reasoning", "summary": []}, TEXT_ITEM, CALL_ITEM)
    reply = complete(chat_model(settings, "router"), TOOL_ROUND)
    usage = Usage(prompt_tokens=70, completion_tokens=9)
    assert reply == Reply(text="Cold.", tool_calls=(CALL,), model="gpt-5-2025-08-07", usage=usage)
    assert server.paths == ["/api/projects/clinic/openai/v1/responses"]
    assert server.headers[0]["Authorization"] == "Bearer for https://ai.azure.com/.default"
    assert server.calls[0] == {
        "model": "router",
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "max_output_tokens": 50,
        "input": [
            {"type": "message", "role": "system", "content": "Be brief."},
            {"type": "message", "role": "user", "content": "Is it cold in Oslo?"},
            CALL_ITEM,
            {"type": "function_call_output", "call_id": "c1", "output": "-3 C"},
        ],
        "tools": [
            {"type": "function", "strict": False, "name": "weather", "description": "今日の天気", "parameters": CITY}
        ],
        "text": {"format": {"type": "json_schema", "name": "place", "strict": True, "schema": CITY}},
    }


def test_a_deployments_name_gives_no_window(settings):
    assert chat_model(settings).context_window is None


def test_a_cut_reply_says_so(server, settings):
    server.reply = lambda request: response(TEXT_ITEM, incomplete_details={"reason": "max_output_tokens"})
    assert complete(chat_model(settings), max_output_tokens=1).cut
    assert server.calls[0]["max_output_tokens"] == 16


@pytest.mark.parametrize(
    ("answer", "code"),
    [(response(error={"code": "server_error"}), "model_failed"), ((200, {}), "model_reply_malformed")],
)
def test_a_200_with_no_answer_is_a_failure_and_is_not_retried(server, settings, answer, code):
    server.reply = lambda request: answer
    assert (problem_of(complete, chat_model(settings)).code, len(server.calls)) == (code, 1)


def test_a_failed_sign_in_says_how_to_sign_in(settings, monkeypatch):
    monkeypatch.setattr(Credential, "signed_in", False)
    assert "az login" in problem_of(complete, chat_model(settings)).remedy


def test_embeddings_go_to_the_resource_and_not_the_project(server, settings):
    server.reply = lambda request: (200, {"data": [{"index": 0, "embedding": [0, 2]}]})
    assert embedder(settings).embed(["pulse"]).tolist() == [[0, 1]]
    assert server.paths == ["/openai/v1/embeddings"]


@pytest.mark.parametrize(
    ("path", "served_at"),
    [
        ("chat/completions", "/api/projects/clinic/openai/v1/chat/completions"),
        ("responses/compact", "/api/projects/clinic/openai/v1/responses/compact"),
        ("embeddings", "/openai/v1/embeddings"),
        ("messages/count_tokens", "/anthropic/v1/messages/count_tokens"),
    ],
)
def test_each_path_has_its_address(server, settings, path, served_at):
    url, headers = chat_model(settings).server.address(path)
    assert (url, headers["Authorization"]) == (server.origin + served_at, "Bearer for https://ai.azure.com/.default")
