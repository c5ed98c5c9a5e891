"""An agent of the OpenAI Agents SDK."""

from agents import Agent, Runner, function_tool, set_tracing_disabled
from shipments import INSTRUCTIONS, QUESTION, list_shipments

set_tracing_disabled(True)

agent = Agent(name="dispatcher", instructions=INSTRUCTIONS, tools=[function_tool(list_shipments)])
print(Runner.run_sync(agent, QUESTION).final_output)
