"""Plumbing that knows nothing of trees: files, formatting, options, threads and arrays."""
