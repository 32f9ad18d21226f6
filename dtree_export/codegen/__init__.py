"""A tree becomes standalone code, and that code is checked against the tree."""
