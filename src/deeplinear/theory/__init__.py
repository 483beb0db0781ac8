"""Formulas on plain arrays. Those for single modes need aligned data, and broadcast."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
