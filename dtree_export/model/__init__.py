"""The immutable tree, its interpreter, and its JSON and textbook forms."""
