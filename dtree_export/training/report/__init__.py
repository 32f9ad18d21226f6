"""What training tells its user: the summary and the trace."""
