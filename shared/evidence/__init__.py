"""What a model sees of stored data: all of it, or a map and what matches the question."""
