"""Compiles sqlnorm/native. Everything else is declared in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

extensions = [
    Extension(f"sqlnorm.native.{source.stem}", [source.as_posix()])
    for source in sorted(Path("sqlnorm/native").glob("*.pyx"))
]
directives = {"language_level": 3, "cdivision": True}
modules = cythonize(
    extensions,
    build_dir="build/cython",
    compiler_directives=directives,
    cache="CYTHON_CACHE_DIR" in os.environ,
)

setup(ext_modules=modules, options={"build_ext": {"parallel": os.cpu_count()}})
