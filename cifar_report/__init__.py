"""Train an image classifier, or evaluate any model's predictions, and read one offline report."""

import lazy_loader

__version__ = "0.2.0"

# __init__.pyi lists the public names. Each is imported on first use, so that `--help` never waits for TensorFlow.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
