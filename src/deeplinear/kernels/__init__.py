"""Compiled loops on plain arrays. Their callers validate.

Loading Numba takes a good part of a short command, so write `kernels.curves.strengths(…)` at the
call: each module is then imported only when it is used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
