"""The public functions, one module for each. The top level of the package exports them."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from sqlnorm.commands.argument_errors import argument_problems
from sqlnorm.errors import SqlnormError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def command(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Decorate a public function, so that its errors suggest only options that it takes.

    If it fails on an argument of the wrong type, the error names that argument. Types are looked
    at only after a failure, so any value that works is accepted.
    """
    signature = inspect.signature(function)
    options = signature.parameters

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **keywords)
        except SqlnormError as error:
            error.keep_advice_on(options)
            raise
        except (TypeError, AttributeError) as error:
            if problems := list(argument_problems(signature, arguments, keywords)):
                raise TypeError(f"{function.__name__}(): {' '.join(problems)}") from error
            raise
        except MemoryError as error:
            if "memory" in options:
                error.add_note("Pass a smaller --memory.")
            raise

    return call
