"""An agent of Microsoft Agent Framework. It needs `agent-framework-core` and `agent-framework-openai`.

AGENT_FRAMEWORK_USER_AGENT_DISABLED=true turns its telemetry off.
"""

import asyncio

from agent_framework import Agent
from agent_framework.openai import OpenAIChatClient
from shipments import INSTRUCTIONS, MODEL, QUESTION, list_shipments

agent = Agent(OpenAIChatClient(model=MODEL), instructions=INSTRUCTIONS, tools=[list_shipments])


async def main() -> None:
    print((await agent.run(QUESTION)).text)


asyncio.run(main())
