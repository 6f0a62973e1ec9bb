"""The tables, figures and page of a study, built from its stored scores alone."""
