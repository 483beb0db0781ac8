"""What a learner knows of its items at each age (Saxe, McClelland and Ganguli, 2019)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
