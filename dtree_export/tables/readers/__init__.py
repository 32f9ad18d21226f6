"""A reader for each format. Each opens a `Source` of untyped chunks."""
