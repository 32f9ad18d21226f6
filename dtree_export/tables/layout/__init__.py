"""Where a table lies in its text: the separator, the header and the edges."""
