"""The tree as text for a terminal."""
