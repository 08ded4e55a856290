"""Image data sets: their layouts, their pixels, their groups and their split plans."""
