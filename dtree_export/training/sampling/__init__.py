"""Grows a tree on a sample of a large table, and then counts every row in it."""
