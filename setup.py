"""Builds each NAME.pyx under ext/ as textflock._kernels.NAME. TEXTFLOCK_BUILD chooses how:

abi3         against the stable ABI of Python 3.11, so that one wheel serves all later versions
per-version  against this Python's full API, to measure what abi3 costs
sanitized    abi3 with bounds checks and the address and undefined-behaviour sanitizers
"""

import os
import re
import sys
import sysconfig
import tomllib
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# Free-threaded interpreters have no stable ABI.
DEFAULT = "per-version" if sysconfig.get_config_var("Py_GIL_DISABLED") else "abi3"
BUILD = os.environ.get("TEXTFLOCK_BUILD", DEFAULT)
if BUILD not in ("abi3", "per-version", "sanitized"):
    sys.exit(f"unknown TEXTFLOCK_BUILD {BUILD!r}: choose abi3, per-version or sanitized")
ABI3, SANITIZED = BUILD != "per-version", BUILD == "sanitized"
FOLDER = f"build/{BUILD}"

# Cython's own support code, which would otherwise be compiled into every kernel.
RUNTIME = "textflock._kernels._runtime"

FLAGS = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["tool"]["textflock"]["flags"]
SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
# Python's own flags make signed overflow legal, which would hide it.
SANITIZED_FLAGS = [*SANITIZERS, "-O1", "-g1", "-fno-wrapv", "-fno-omit-frame-pointer"]


def headers_of(source: Path) -> set[Path]:
    """Our headers that a C file includes, directly or through others."""
    found, unread = set(), [source]
    while unread:
        names = re.findall(r'#\s*include "(.+)"', unread.pop().read_text("utf-8"))
        new = {path for name in names if (path := Path("ext", name)).is_file()} - found
        found |= new
        unread += new
    return found


class BuildKernels(build_ext):
    def run(self) -> None:
        if self.editable_mode:  # which would build in a new folder, and so everything again
            self.build_lib = f"{FOLDER}/editable"
        super().run()

    def build_extensions(self) -> None:
        """The flags go by the compiler, which on Windows may be MSVC or MinGW."""
        kind = self.compiler.compiler_type
        flags = FLAGS["msvc"] if kind == "msvc" else FLAGS["unix"]
        flags = flags + FLAGS["mingw32"] if kind == "mingw32" else flags
        for kernel in self.extensions:
            kernel.extra_compile_args = flags + kernel.extra_compile_args
            headers = sorted(map(str, headers_of(Path(kernel.sources[0]))))
            kernel.depends = [*headers, "setup.py", "pyproject.toml"]
        super().build_extensions()


def extension(name: str, source: str) -> Extension:
    return Extension(
        name,
        [source],
        include_dirs=["ext"],
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if ABI3 else [],
        py_limited_api=ABI3,
        extra_compile_args=SANITIZED_FLAGS if SANITIZED else [],
        extra_link_args=SANITIZERS if SANITIZED else [],
    )


kernels = [
    extension(f"textflock._kernels.{source.stem}", source.as_posix())
    for source in sorted(Path("ext").rglob("*.pyx"))
]
setup(
    ext_modules=cythonize(
        [*kernels, extension(RUNTIME, "_runtime.c")],
        include_path=["ext"],
        build_dir=f"{FOLDER}/cython",
        shared_utility_qualified_name=RUNTIME,
        compiler_directives={
            "language_level": 3,
            "autotestdict": False,
            "boundscheck": SANITIZED,
            "wraparound": False,
            "initializedcheck": SANITIZED,
            "cdivision": True,
        },
    ),
    cmdclass={"build_ext": BuildKernels},
    options={
        "bdist_wheel": {"py_limited_api": "cp311"} if ABI3 else {},
        "build": {"build_base": FOLDER},
        "build_ext": {"parallel": os.cpu_count()},
    },
)
