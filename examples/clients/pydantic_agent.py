"""A Pydantic AI agent. It needs `pydantic-ai-slim[openai]`, and traces only if it is instrumented."""

from pydantic_ai import Agent
from shipments import INSTRUCTIONS, MODEL, QUESTION, list_shipments

agent = Agent(f"openai:{MODEL}", instructions=INSTRUCTIONS, tools=[list_shipments])
print(agent.run_sync(QUESTION).output)
