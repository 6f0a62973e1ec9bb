"""The report's numbers: testing a pair, the table that holds every test, and the rankings."""
