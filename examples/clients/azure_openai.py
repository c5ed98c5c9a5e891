"""The same loops with `AzureOpenAI`, in each of its URL forms."""

import os

from openai import AzureOpenAI
from openai_sdk import by_chat, by_responses
from shipments import MODEL

url, key, version = os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"], "2025-04-01-preview"

for client in (
    AzureOpenAI(azure_endpoint=url, api_key=key, api_version=version),
    AzureOpenAI(azure_endpoint=url, azure_deployment=MODEL, api_key=key, api_version=version),
    AzureOpenAI(base_url=f"{url}/openai/v1", api_key=key, api_version="preview"),
):
    print(by_chat(client))
    print(by_responses(client))
