"""Plots, and reports as HTML, PDF, Word or a zip bundle."""
