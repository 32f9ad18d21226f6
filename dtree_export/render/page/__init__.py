"""The tree as a page to explore."""
