"""The report's sentences, tables and captions. They read the comparisons, and test nothing."""
