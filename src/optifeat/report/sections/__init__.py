"""The parts of the report, each a function from results to a section of the document."""
