"""Recipes, networks and fitting. Only modules that import `backend` load TensorFlow."""
