"""Infers the task, and bins the features and the target for counting."""
