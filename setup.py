"""Compile the extensions. DPK_CHECKED=1 turns on bounds checks, AddressSanitizer and UBSan."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("DPK_CHECKED") == "1"
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if CHECKED else []

if sys.platform == "win32":
    flags = ["/O2", "/std:c++17"]
else:
    # Fused multiply-adds would make the last bit depend on the processor.
    flags = ["-std=c++17", "-ffp-contract=off", "-fno-trapping-math"]
    flags += ["-O1", "-g1", "-D_GLIBCXX_ASSERTIONS", *SANITIZERS] if CHECKED else ["-O3", "-g0"]
    # Rules rely on inlining for their constants, and Cython's error paths make a small function
    # look too large to the compiler.
    flags += [] if CHECKED else ["-DCYTHON_INLINE=inline __attribute__((always_inline))"]

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        language="c++",
        extra_compile_args=flags,
        extra_link_args=SANITIZERS,
    )
    for source in sorted(Path("dpk").rglob("*.pyx"))
]
build_directory = "build/checked" if CHECKED else "build"

setup(
    ext_modules=cythonize(
        extensions,
        nthreads=os.cpu_count() if sys.platform == "linux" else 0,
        build_dir=f"{build_directory}/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
            # Plain built-in functions are the cheapest to call.
            "binding": False,
            "embedsignature": True,
            "embedsignature.format": "clinic",
        },
    ),
    options={"build": {"build_base": build_directory}, "build_ext": {"parallel": os.cpu_count()}},
)
