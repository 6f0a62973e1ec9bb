"""Drawing. Only this package imports the plotting libraries."""
