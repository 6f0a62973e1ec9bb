"""Petridis's paper: SPCA against LDA, and ISONLFS against SPCA."""
