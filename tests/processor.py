"""The processor that the tests run on."""

import os
import platform
from unittest.mock import patch

from textflock._kernels.simd import instruction_set

ARM = platform.machine().lower() in ("aarch64", "arm64")
FAMILY_SETS = ("baseline", "neon") if ARM else ("baseline", "avx2", "avx512")
# Only those that it has: a test of another would run on the best of these, and pass.
with patch.dict(os.environ, TEXTFLOCK_SIMD=""):
    INSTRUCTION_SETS = FAMILY_SETS[: 1 + FAMILY_SETS.index(instruction_set())]
