"""Feature transforms that make classes easier to tell apart."""
