"""The output folder: fingerprints, result files, scores and estimates."""
