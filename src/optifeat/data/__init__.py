"""Data sources and readers: an entry of a study file becomes one checked table."""
