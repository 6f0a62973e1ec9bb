"""The study file: its model, its loading, and the names that it may use."""
