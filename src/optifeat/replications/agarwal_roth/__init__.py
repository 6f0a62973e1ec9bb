"""Agarwal and Roth's paper: features learned for logistic regression and for SVMs."""
