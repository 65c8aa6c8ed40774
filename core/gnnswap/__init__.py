"""Find out which message-passing layer is best for your graph regressor.

The public API is listed in `__init__.pyi`. Each name is imported on first use, so that the command
line starts at once.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
