"""What each column holds: numbers or categories, and which cells are missing."""
