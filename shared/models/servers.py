"""Where models are served: a URL with a key, or a Foundry project with an Entra identity."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from pydantic import SecretStr

from clearhead.core.protocols.protocol import Json
from clearhead.core.types.problem import Problem

if TYPE_CHECKING:
    from azure.core.credentials import TokenCredential

    from clearhead.local.server import LocalServer

TOKEN_SCOPE = "https://ai.azure.com/.default"
_ANTHROPIC_VERSION = {"anthropic-version": "2023-06-01"}


class Server(ABC):
    url: str
    name_remedy: str
    access_remedy: str
    is_local = False
    """It runs in this process, behind no proxy. Nothing times out, since a retry would only be as slow again."""

    @abstractmethod
    def address(self, path: str) -> tuple[str, dict[str, str]]:
        """The URL of a path such as "chat/completions", and the headers that sign a request to it."""

    def adapted(self, path: str, body: Json) -> Json:
        """The request as this server needs it."""
        return body

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def on_azure(self) -> bool:
        return (urlsplit(self.url).hostname or "").endswith((".azure.com", ".azure.us", ".azure.cn"))

    @property
    def provider(self) -> str:
        """As OpenTelemetry names it. Any other server is named for the protocol that it speaks."""
        return "llama.cpp" if self.is_local else "azure.ai.openai" if self.on_azure else "openai"


class KeyedServer(Server):
    access_remedy = "Set CLEARHEAD_MODEL_KEY to a key that may use this model."

    def __init__(self, url: str, key: SecretStr | None, name_setting: str) -> None:
        self.url = url
        self.name_remedy = f"Check the name in {name_setting} or the profile, and CLEARHEAD_MODEL_URL: most end in /v1."
        self._key = key or SecretStr("none")  # some servers take any key, and refuse a request with none

    def address(self, path: str) -> tuple[str, dict[str, str]]:
        url, key = f"{self.url.rstrip('/')}/{path}", self._key.get_secret_value().strip()
        if path.startswith("messages"):
            return url, {"x-api-key": key, **_ANTHROPIC_VERSION}
        return url, {"Authorization": f"Bearer {key}"}


class LoopbackServer(KeyedServer):
    is_local = True

    def __init__(self, running: "LocalServer") -> None:
        super().__init__(running.url, SecretStr(running.key), "CLEARHEAD_LOCAL_MODEL")
        self.running = running

    def adapted(self, path: str, body: Json) -> Json:
        return self.running.adapted(body) if path == "chat/completions" else body


class FoundryProject(Server):
    access_remedy = "Give this identity the Foundry User role on the Foundry resource, and allow it a few minutes."

    def __init__(self, url: str, credential: "TokenCredential", name_setting: str) -> None:
        from azure.identity import get_bearer_token_provider

        self.url, self.credential = url, credential
        self._provide_token = get_bearer_token_provider(credential, TOKEN_SCOPE)
        self.name_remedy = (
            f"Check PROJECT_ENDPOINT, and that {name_setting} or the profile names a deployment, not a model."
        )

    def address(self, path: str) -> tuple[str, dict[str, str]]:
        """A project routes neither embeddings nor Claude. The resource that holds the project does."""
        project, signed = self.url.rstrip("/"), {"Authorization": f"Bearer {self._token()}"}
        if path.startswith("messages"):
            return urljoin(project, f"/anthropic/v1/{path}"), signed | _ANTHROPIC_VERSION
        if path == "embeddings":
            return urljoin(project, f"/openai/v1/{path}"), signed
        return f"{project}/openai/v1/{path}", signed

    def _token(self) -> str:
        from azure.core.exceptions import AzureError

        try:
            return self._provide_token()
        except AzureError:
            cause = "No Microsoft Entra token could be obtained for Foundry."
            remedy = "Run `az login`, or on Azure set AZURE_CLIENT_ID to the app's managed identity."
            raise Problem(502, "model_sign_in_failed", cause, remedy) from None
