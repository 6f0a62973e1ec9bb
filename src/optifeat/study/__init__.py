"""From a study file to scores: settings, splits, plan, fits and result files."""
