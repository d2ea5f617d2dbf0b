"""The command line: options and printing only. Each command is one call of the library."""

import gc
import os
import signal
import sys
from typing import NoReturn

import click

from sqlnorm.cli.group import sqlnorm_command
from sqlnorm.cli.printing import wrapped
from sqlnorm.cli.statuses import ExitStatus
from sqlnorm.errors import SqlnormError, UsageError
from sqlnorm.runtime.interrupts import INTERRUPTING_HANDLERS

_STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM]
if os.name == "posix":
    _STOP_SIGNALS.append(signal.SIGHUP)
_HAS_ALARM = os.name == "posix"
_INTERRUPT_AGAIN_SECONDS = 0.1

# Options that people try, each with those that a command may have for that purpose.
_SYNONYMS = {
    "--format": ["--to"],
    "--to": ["--into", "--output"],
    "--into": ["--against", "--output"],
}


class _WithoutPandas:
    """An import hook that hides pandas, NumPy and dateutil.

    No command uses them, but Arrow imports them if it can, which takes a third of a second.
    """

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name in ("pandas", "numpy", "dateutil"):
            raise ModuleNotFoundError(name, name=name)


def main() -> NoReturn:
    """Run the command line, and end the process with the command's exit status."""
    INTERRUPTING_HANDLERS.append(_interrupt)
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As nohup leaves it.
            signal.signal(number, _interrupt)
    sys.meta_path.insert(0, _WithoutPandas())
    gc.set_threshold(100_000)  # Rows are not Python objects, and imports make little garbage.
    # Arrow's allocator reads this when it is loaded. With huge pages, a conversion holds a tenth
    # more memory, and waits for the kernel to clear it.
    os.environ.setdefault("MIMALLOC_ALLOW_THP", "0")
    status = _run()
    _ignore_signals()
    sys.stderr.flush()
    # Everything is cleaned up by now. A normal exit would wait for threads that are still
    # compressing blocks which nobody wants.
    os._exit(status)


def _ignore_signals() -> None:
    def ignore(*_: object) -> None:
        """With SIG_IGN instead, Python would complain of a signal that is already under way."""

    for number in _STOP_SIGNALS:
        signal.signal(number, ignore)
    if _HAS_ALARM:
        signal.signal(signal.SIGALRM, ignore)


def _interrupt(*_: object) -> None:
    """The signal handler: raises KeyboardInterrupt.

    Compiled code may swallow the exception, as Arrow does while it looks for pandas. So a timer
    raises it again and again, except during the cleanup that it causes.
    """
    if _HAS_ALARM:
        signal.signal(signal.SIGALRM, _interrupt)
        signal.setitimer(signal.ITIMER_REAL, _INTERRUPT_AGAIN_SECONDS)
    if not _is_cleaning_up():
        raise KeyboardInterrupt


def _is_cleaning_up() -> bool:
    """Whether an interruption, or the closing of a generator, is being handled."""
    error = sys.exception()
    while error:
        if isinstance(error, KeyboardInterrupt | GeneratorExit):
            return True
        error = error.__context__
    return False


def _with_synonym(error: click.NoSuchOption) -> click.NoSuchOption:
    """The error, suggesting an option of the same meaning rather than of similar spelling."""
    parameters = error.ctx.command.params if error.ctx else []
    names = {name for parameter in parameters for name in parameter.opts}
    for synonym in _SYNONYMS.get(error.option_name, ()):
        if synonym in names:
            message = f"No such option {error.option_name!r}. Did you mean {synonym!r}?"
            return click.NoSuchOption(error.option_name, message, ctx=error.ctx)
    return error


def _run() -> int:
    """Run the command, print its error if it fails, and return the exit status."""
    try:
        status = sqlnorm_command.main(prog_name="sqlnorm", standalone_mode=False)
        sys.stdout.flush()
    except click.NoSuchOption as error:
        _with_synonym(error).show()
        return error.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        _ignore_signals()
        click.echo("interrupted", err=True)
        return ExitStatus.INTERRUPTED
    except BrokenPipeError:
        return ExitStatus.PIPE_CLOSED
    except SystemExit as stop:  # How click answers a closed pipe, and shell completion.
        if "_SQLNORM_COMPLETE" in os.environ:
            return int(stop.code or 0)
        return ExitStatus.PIPE_CLOSED
    except MemoryError as error:
        advice = getattr(error, "__notes__", [])  # From the `command` decorator.
        click.echo(" ".join(["error: out of memory.", *advice]), err=True)
        return ExitStatus.FAILED
    except (SqlnormError, OSError) as error:
        first, *more = str(error).split("\n")  # A database has laid out any further lines.
        click.echo("\n".join([wrapped("error: ", first), *more]), err=True)
        return ExitStatus.WRONG_USAGE if isinstance(error, UsageError) else ExitStatus.FAILED
    return status if isinstance(status, int) else ExitStatus.OK
