"""Stored data: its readers, its catalog and indexes, and the engine that computes on it."""
