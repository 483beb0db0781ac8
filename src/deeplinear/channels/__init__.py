"""Steps between generations. Pass one, a list, or `a >> b` to `iterate(channel=...)`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
