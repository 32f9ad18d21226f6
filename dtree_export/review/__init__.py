"""A tree as people read it: text, rules, metrics, differences and pictures."""
