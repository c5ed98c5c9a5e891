"""Lexical and vector indexes, shared by stored data and the transcript."""
