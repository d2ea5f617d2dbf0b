"""Finds the packages and compiles sqlnorm/native. The rest is declared in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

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

# The last is the folder schemas/, which a search of sqlnorm/ would not find.
packages = [*find_packages(include=["sqlnorm", "sqlnorm.*"]), "sqlnorm.schema.files"]

setup(packages=packages, ext_modules=modules, options={"build_ext": {"parallel": os.cpu_count()}})
