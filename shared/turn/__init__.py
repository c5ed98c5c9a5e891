"""The steps of a turn. Activities run them one by one, and `/context` runs the first three in place."""
