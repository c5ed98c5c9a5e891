"""The steps of a turn: one module for each activity, of the same name, and what those modules share."""
