"""A model call made through Foundry Agent Service."""

from threading import Lock
from typing import Any

from clearhead.core.text.tokens import Tokenizer
from clearhead.core.types.ids import digest
from clearhead.core.types.problem import Problem
from shared.models.apis import RESPONSES
from shared.models.served import ServedModel
from shared.models.servers import FoundryProject
from shared.types.effort import Effort


class FoundryAgent(ServedModel):
    """An agent is made for each set of instructions and tools. No call names a conversation, so each starts fresh.

    The agent holds only our fixed wording. The question and the data go in the call, which is not stored.
    """

    def __init__(self, project: FoundryProject, name: str, tokenizer: Tokenizer, effort: Effort | None) -> None:
        super().__init__(project, RESPONSES, name, tokenizer, effort)
        self._credential = project.credential
        self._agents: dict[str, dict[str, str]] = {}
        self._creating = Lock()

    def _addressed(self, body: dict[str, Any]) -> dict[str, Any]:
        body = dict(body)
        system, *rest = body.pop("input")
        fixed: dict[str, Any] = {key: body.pop(key) for key in ("tools", "text", "reasoning") if key in body}
        definition = {"kind": "prompt", "model": self.name, "instructions": system["content"], **fixed}
        name = f"clearhead-{digest(repr(definition))[:24]}"
        with self._creating:
            if name not in self._agents:
                self._agents[name] = self._create(name, definition)
        return body | {"input": rest, "agent_reference": self._agents[name]}

    def _create(self, name: str, definition: dict[str, Any]) -> dict[str, str]:
        from azure.ai.projects import AIProjectClient
        from azure.ai.projects.models import PromptAgentDefinition
        from azure.core.exceptions import AzureError

        try:
            with AIProjectClient(self.server.url, self._credential, retry_total=0) as project:
                agent = project.agents.create_version(name, definition=PromptAgentDefinition(definition))
        except AzureError as error:
            status = getattr(error, "status_code", None)
            cause = f"Foundry Agent Service did not create the subagent ({status or 'no reply'})."
            passing = status is None or status == 429 or status >= 500
            raise Problem(
                502, "agent_failed", cause, self.server.access_remedy, retry_after_s=1 if passing else None
            ) from None
        return {"type": "agent_reference", "name": agent.name, "version": agent.version}
