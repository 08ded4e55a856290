"""The figures, drawn with seaborn and matplotlib."""
