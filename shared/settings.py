"""Settings, read from the environment. On Azure these are the app settings."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveInt, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from clearhead.core.types.problem import Problem
from shared.types.effort import Effort


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="CLEARHEAD_", env_ignore_empty=True, frozen=True, populate_by_name=True, protected_namespaces=()
    )

    # Models
    model_url: str | None = Field(None, pattern=r"^https?://\S+$")
    model: str | None = None
    model_key: SecretStr | None = None
    model_api: Literal["both", "chat", "messages"] = "both"
    project_endpoint: str | None = Field(None, validation_alias="PROJECT_ENDPOINT", pattern=r"^https?://\S+$")
    model_deployment_name: str | None = Field(None, validation_alias="MODEL_DEPLOYMENT_NAME")
    router_model: str | None = None
    reasoning_effort: Effort | None = None
    router_reasoning_effort: Effort | None = None
    local_model: str = "ibm-granite/granite-3.3-2b-instruct"
    tokenizer: str | None = None
    embeddings: Literal["auto", "off"] = "auto"
    embedding_model: str | None = None

    # Budget
    context_window: PositiveInt | None = None
    max_prompt_tokens: PositiveInt | None = None

    # Stores
    data_dir: Path = Path(".clearhead")
    blob_url: str | None = None
    blob_key: SecretStr | None = None
    blob_container: str = "clearhead"
    cosmos_url: str | None = None
    cosmos_key: SecretStr | None = None
    cosmos_database: str = "clearhead"
    cosmos_container: str = "sessions"
    cache_mb: int = Field(512, ge=0)

    # Service
    profiles: Path | None = None
    http_wait_s: float = Field(200, gt=0, le=220)
    claim_wait_s: float = Field(10, ge=0)
    turn_deadline_s: float = Field(900, gt=0)
    on_azure: str | None = Field(None, validation_alias="WEBSITE_SITE_NAME")

    @property
    def runs_locally(self) -> bool:
        return not (self.model_url or self.project_endpoint)

    @model_validator(mode="after")
    def _are_complete(self) -> Self:
        if self.model_url and self.project_endpoint:
            raise ValueError("CLEARHEAD_MODEL_URL and PROJECT_ENDPOINT are both set, and only one can be used")
        if self.model_url and not self.model:
            raise ValueError("CLEARHEAD_MODEL_URL needs CLEARHEAD_MODEL, the model's name")
        if self.project_endpoint and not self.model_deployment_name:
            raise ValueError("PROJECT_ENDPOINT needs MODEL_DEPLOYMENT_NAME")
        if bool(self.blob_url) != bool(self.cosmos_url):
            raise ValueError("CLEARHEAD_BLOB_URL and CLEARHEAD_COSMOS_URL go together")
        if self.on_azure and not self.blob_url:
            raise ValueError("instances on Azure share no disk, so set CLEARHEAD_BLOB_URL and CLEARHEAD_COSMOS_URL")
        return self


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        causes = [
            _variable(str(item["loc"][0])) + item["msg"] if item["loc"] else item["msg"] for item in error.errors()
        ]
        cause = "; ".join(causes).replace("Value error, ", "")
        raise Problem(500, "bad_settings", f"{cause}.", "Correct the setting: see docs/settings.md.") from None


def _variable(field: str) -> str:
    return f"{field}: " if field.isupper() else f"CLEARHEAD_{field.upper()}: "
