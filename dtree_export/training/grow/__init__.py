"""Grows a tree a level at a time, as arrays."""
