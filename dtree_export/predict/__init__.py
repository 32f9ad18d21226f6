"""A saved tree's answers for whole tables, with their explanations."""
