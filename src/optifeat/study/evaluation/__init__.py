"""Computing a cell: preprocessing, inner selection, the fits and their scores."""
