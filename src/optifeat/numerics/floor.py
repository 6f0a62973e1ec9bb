"""What every training cost adds to a posterior before it takes the logarithm."""

POSTERIOR_FLOOR = 0.01  # keeps outliers from dominating
