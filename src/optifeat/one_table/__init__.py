"""`compare`: from a question about one table to its study, and from that to a model."""
