"""How well a tree's answers match the true ones."""
