"""Serves an agent in either of OpenAI's protocols: it reads the request, fits the conversation, and relays."""
