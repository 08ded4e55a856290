"""Reads another program's predictions: finds the columns, and matches labels with scores."""
