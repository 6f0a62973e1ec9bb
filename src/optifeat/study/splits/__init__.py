"""Dividing a table's rows into training and test rows."""
