"""Fast, exact clustering of translation memories and short texts.

Only the names in `__all__`, and modules without a leading underscore, are public.
"""

import sys as _sys

import lazy_loader as _lazy

from textflock._migrations.modules import RetiredModules as _RetiredModules

__version__ = "0.2.0"

# Names load on first use, so that `import textflock` pays for neither SciPy nor scikit-learn.
__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)

_sys.meta_path.append(_RetiredModules())
