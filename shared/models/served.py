"""A model behind an HTTP API, which learns from the model's refusals how to write to it."""

from clearhead.core.protocols.errors import Refusal
from clearhead.core.protocols.protocol import Json
from clearhead.core.text.tokens import Tokenizer
from clearhead.core.types.chat import Prompt, Reply
from shared.models import families
from shared.models.apis import CHAT, RESPONSES, Api, Written
from shared.models.failures import NO_SUCH_ROUTE, naming_failures, require_content
from shared.models.mends import FOR_ONE_CALL, Mend, Mends, mends_for
from shared.models.servers import FoundryProject, Server
from shared.models.transport import post
from shared.types.effort import Effort


class ServedModel:
    calls_tools = True

    def __init__(
        self,
        server: Server,
        api: Api,
        name: str,
        tokenizer: Tokenizer,
        effort: Effort | None,
        *,
        chat_only: bool = False,
    ) -> None:
        self.name = name
        self.tokenizer = tokenizer
        self.server = server
        self.path = api.path
        """The API that turns call it by. With "messages", it may have no other."""
        self.chat_only = chat_only
        self._api, self._effort = api, effort
        # On Azure the name is a deployment's, which says nothing sure about the model behind it.
        is_deployment = isinstance(server, FoundryProject) or server.on_azure
        self.context_window = None if is_deployment else families.context_window(name)
        self._usual: Mends = frozenset({Mend.NEWER_LIMIT, Mend.NO_TEMPERATURE} if is_deployment else ())
        self._learned: dict[tuple[bool, bool], Mends] = {}
        """The mends that have worked, by whether a request has tools and a schema."""

    def complete(self, prompt: Prompt, *, max_output_tokens: int, timeout_s: float) -> Reply:
        """One call, never retried here. Raises Problem, with `retry_after_s` set if another try may succeed."""
        kind = (bool(prompt.tools), bool(prompt.response_schema))
        mends = self._learned.get(kind, self._usual)
        tried = set(mends) | ({Mend.RESPONSES} if self.chat_only else set())

        def request(mends: Mends) -> tuple[Api, Written]:
            api = RESPONSES if self._api is CHAT and Mend.RESPONSES in mends else self._api
            return api, api.write(prompt, max_output_tokens, self._effort, mends)

        with naming_failures(self.server, self.name):
            while True:
                api, written = request(mends)
                try:
                    whole = post(self.server, api.path, self._addressed(written.body), timeout_s, written.headers)
                    break
                except Refusal as refusal:
                    if api is not self._api and refusal.status in NO_SUCH_ROUTE:
                        mends -= {Mend.RESPONSES}  # a proxy passed on the advice to use an API that it does not have
                        continue
                    untried = (mend for mend in mends_for(refusal) if mend not in tried)
                    mend = next((one for one in untried if request(mends | {one}) != (api, written)), None)
                    if mend is None:
                        raise
                    tried.add(mend)
                    mends |= {mend}
            reply = api.read(whole)
        if mends.isdisjoint(FOR_ONE_CALL):
            self._learned[kind] = mends
        return require_content(reply.model_copy(update={"model": reply.model or self.name}), max_output_tokens)

    def _addressed(self, body: Json) -> Json:
        return body | {"model": self.name}
