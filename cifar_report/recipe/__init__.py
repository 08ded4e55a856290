"""Recipes as plain data, the built-in ones, and their reference figures. It needs no TensorFlow."""
