"""How networks learn, and how languages change as they pass from learner to learner."""

import lazy_loader

# Names load on first use, so that `deeplinear --help` need not import NumPy. They are listed in
# __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
