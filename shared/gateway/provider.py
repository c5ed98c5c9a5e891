"""The service's model, as the request loop's provider."""

from collections.abc import AsyncGenerator, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field

from clearhead.core.protocols.chat import Chat
from clearhead.core.protocols.errors import Refusal
from clearhead.core.protocols.protocol import Json
from clearhead.core.protocols.responses import Responses
from shared.budget.metered import MeteredModel
from shared.gateway.translation import as_responses, chat_request
from shared.models.failures import for_the_client
from shared.models.transport import Transport

_PASSED_ON = ("anthropic-beta", "anthropic-version")


@dataclass
class Upstream:
    metered: MeteredModel
    transport: Transport
    path: str
    headers: Mapping[str, str]
    """The client's."""
    parameters: Json = field(default_factory=dict)
    name: str = field(init=False)

    def __post_init__(self) -> None:
        self.name = f"{self.metered.model.server.url} {self.metered.model.name}"

    async def send(self, body: Json) -> AsyncGenerator[Json | None]:
        with closing(self.arrivals(body | {"model": self.metered.model.name})) as arrivals:
            for arrival in arrivals:
                yield arrival
        self.transport.check_wanted()  # the reply is recorded next

    def arrivals(self, body: Json) -> Generator[Json | None]:
        if not (self.path == Responses.path and self.metered.model.chat_only):
            yield from self._post(self.path, body)
            return
        with closing(self._post(Chat.path, chat_request(body))) as arrivals:
            yield from as_responses(arrivals, body)

    def _post(self, path: str, body: Json) -> Generator[Json | None]:
        server = self.metered.model.server
        if server.is_local and not body.get("max_tokens"):  # nothing else would stop a model that repeats itself
            body = body | {"max_tokens": body.get("max_completion_tokens") or self.metered.max_output_tokens}
        passed = {name: self.headers[name] for name in _PASSED_ON if name in self.headers}
        try:
            yield from self.transport.post(server, path, body, passed)
        except Refusal as refusal:
            raise for_the_client(refusal, server, path, self.transport.headers) from None
