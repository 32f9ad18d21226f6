"""A tree becomes standalone code."""
