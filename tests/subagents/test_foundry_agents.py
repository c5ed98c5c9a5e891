"""The real SDK against a loopback server, with a credential that signs in nowhere."""

import json

from tests.models.test_foundry import Credential, response
from tests.subagents.test_fan_out import PLANTED, QUESTION, corpus


def test_subagents_run_as_one_agent_with_no_conversation(service, monkeypatch):
    monkeypatch.setattr("shared.credential.azure_credential", Credential)
    # The SDK sends a token over TLS only, and the loopback server has none.
    monkeypatch.setattr("azure.core.pipeline.policies._authentication._enforce_https", lambda request: None)
    monkeypatch.setenv("PROJECT_ENDPOINT", f"{service.model.origin}/api/projects/audit")
    monkeypatch.setenv("MODEL_DEPLOYMENT_NAME", "main")
    service.configure(model_url="", context_window=4000)
    service.profile(subagents={"runner": "foundry_agents"})

    def foundry(request):
        if "definition" in request:
            return 200, {"name": service.model.paths[-1].split("/")[-2], "version": "3"}
        found = PLANTED.findall(json.dumps(request["input"]))
        text = json.dumps({"quotes": found}) if "agent_reference" in request else " ".join(found)
        return response({"type": "message", "content": [{"type": "output_text", "text": text}]})

    service.model.reply = foundry
    text, planted = corpus(60, 20)
    service.put("reports", text, "text/plain")
    assert PLANTED.findall(service.turn(QUESTION, exhaustive=True)["answer"]) == planted

    created, *shares, answering = service.model.calls
    assert service.model.paths[0].startswith("/api/projects/audit/agents/clearhead-")
    assert (created["definition"]["model"], created["definition"]["text"]["format"]["type"]) == ("main", "json_schema")
    assert "hazard" not in json.dumps(created), "the stored agent holds nothing of the user's"
    assert len(shares) > 1
    assert all(share["agent_reference"]["version"] == "3" and share["store"] is False for share in shares)
    assert not any({"conversation", "previous_response_id"} & share.keys() for share in shares)
    assert "agent_reference" not in answering
