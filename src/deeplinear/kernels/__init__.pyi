from . import batches as batches
from . import compile as compile
from . import curves as curves
from . import large_descent as large_descent
from . import rules as rules
from . import small_descent as small_descent
from . import sparse as sparse
from . import spelling as spelling
