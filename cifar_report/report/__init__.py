"""Figures and HTML, from a run and its metrics."""
