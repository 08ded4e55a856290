"""Data sets, images and predictions files in; plain arrays out."""
