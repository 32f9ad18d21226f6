"""Renews a saved tree on a new table: `refit`, and `train` from a tree."""
