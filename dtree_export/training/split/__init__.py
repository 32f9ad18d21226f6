"""Finds each feature's best split in each node of a level."""
