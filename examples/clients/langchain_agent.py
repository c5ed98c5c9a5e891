"""A LangChain agent. It needs `langchain` and `langchain-openai`, and traces only if LANGSMITH_TRACING is set."""

from langchain.agents import create_agent
from shipments import INSTRUCTIONS, MODEL, QUESTION, list_shipments

agent = create_agent(f"openai:{MODEL}", tools=[list_shipments], system_prompt=INSTRUCTIONS)
print(agent.invoke({"messages": [{"role": "user", "content": QUESTION}]})["messages"][-1].text)
