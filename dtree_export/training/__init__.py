"""Typed columns become a tree: bin, count, score, grow, prune."""
