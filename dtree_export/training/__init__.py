"""Typed columns become a tree: encode, count, score, grow, prune."""
