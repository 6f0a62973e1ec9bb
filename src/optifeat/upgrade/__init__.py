"""What earlier releases stored, brought to today's shape. No other package knows the old ones."""
