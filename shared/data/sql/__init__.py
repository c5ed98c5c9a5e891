"""Read-only SQL over stored tables. A statement that a caller or a model wrote runs in a process of its own."""
