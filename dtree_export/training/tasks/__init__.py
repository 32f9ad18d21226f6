"""One object for each task, which owns the value and the loss of a leaf."""
