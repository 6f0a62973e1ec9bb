"""Building and fitting anyone's estimator.

These modules also run under a method's own `python:`, so they need NumPy alone.
"""
