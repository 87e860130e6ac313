"""The family of processors that the tests run on."""

import platform

ARM = platform.machine().lower() in ("aarch64", "arm64")
INSTRUCTION_SETS = ("baseline", "neon") if ARM else ("baseline", "avx2", "avx512")
