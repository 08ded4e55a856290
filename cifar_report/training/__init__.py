"""The training loop, its optimisers, calibration, and the saved model."""
