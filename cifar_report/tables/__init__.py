"""Text tables in and out, and the table of items that every reader ends in."""
