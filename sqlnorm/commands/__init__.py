"""The public functions, one module for each. The top level of the package exports them."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from sqlnorm.errors import SqlnormError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def command(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Decorate a public function, so that its errors suggest only options that it takes."""
    options = inspect.signature(function).parameters

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **keywords)
        except SqlnormError as error:
            error.keep_advice_on(options)
            raise
        except MemoryError as error:
            if "memory" in options:
                error.add_note("Pass a smaller --memory.")
            raise

    return call
