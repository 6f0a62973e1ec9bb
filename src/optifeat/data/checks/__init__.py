"""Warnings about tables that can be classified, but whose scores would mislead."""
