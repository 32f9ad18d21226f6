"""Trees from other libraries."""
