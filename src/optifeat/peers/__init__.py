"""Other people's methods, as a study runs them. docs/peers.md gives each one's settings.

A module that calls an optional library imports little else, so that it can run in an environment
that holds just that library and scikit-learn.
"""
