"""The glue between a study and Snakemake."""
