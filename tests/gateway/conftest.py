import openai
import pytest


@pytest.fixture
def client(service):
    with openai.OpenAI(base_url=f"{service.origin}/api/v1", api_key="none", max_retries=0) as opened:
        yield opened
