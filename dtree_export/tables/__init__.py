"""A file or frame becomes typed columns, and back."""
