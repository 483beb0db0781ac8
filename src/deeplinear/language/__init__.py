"""How structured a lexicon is, and how that changes over the generations."""

import lazy_loader

# Measuring a file should not wait for the simulator's imports. The names are in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
