"""The nested dicts of courses and books."""
