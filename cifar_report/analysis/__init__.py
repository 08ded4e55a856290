"""What runs say: their statistics, findings and comparisons, and which items to show. It needs no TensorFlow."""
