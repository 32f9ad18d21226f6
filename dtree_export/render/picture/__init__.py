"""The tree as a picture or a diagram."""
