"""Keras networks. Only modules that import `backend` load TensorFlow."""
