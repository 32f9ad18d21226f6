"""Our own JSON document: its checks, its model and its printer."""
