"""The command line: options and printing only. Each command is one call of the library."""

import gc
import os
import signal
import sys
from typing import NoReturn

import click

from sqlnorm.cli.group import sqlnorm_command
from sqlnorm.cli.summary import hanging
from sqlnorm.errors import SqlnormError, UsageError

FAILED, WRONG_USAGE, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141
_SIGNALS = [signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if os.name == "posix" else [])]
_ALARM = [signal.SIGALRM] if os.name == "posix" else []


class _WithoutPandas:
    """No command uses pandas or NumPy, but Arrow imports them if it can: a third of a second."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name in ("pandas", "numpy"):
            raise ModuleNotFoundError(name, name=name)


def main() -> NoReturn:
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As nohup leaves it.
            signal.signal(number, _interrupt)
    sys.meta_path.insert(0, _WithoutPandas())
    gc.set_threshold(100_000)  # Rows are no Python objects, and imports make little garbage.
    status = _run()
    _ignore_signals()
    sys.stderr.flush()
    # Everything is cleaned up by now. A normal exit would wait for threads that are still
    # compressing blocks which nobody wants.
    os._exit(status)


def _ignore_signals() -> None:
    for number in (*_SIGNALS, *_ALARM):
        signal.signal(number, lambda *_: None)  # With SIG_IGN, Python complains of one under way.


def _interrupt(*_: object) -> None:
    # Compiled code may swallow the exception, as Arrow does while it looks for pandas. So it is
    # raised again and again, except while it is being cleaned up after.
    for number in _ALARM:
        signal.signal(number, _interrupt)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt | GeneratorExit):
        error = error.__context__
    if not error:
        raise KeyboardInterrupt


def _run() -> int:
    try:
        status = sqlnorm_command.main(prog_name="sqlnorm", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        _ignore_signals()
        click.echo("interrupted", err=True)
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except SystemExit as stop:  # How click answers a closed pipe, and shell completion.
        return int(stop.code or 0) if "_SQLNORM_COMPLETE" in os.environ else PIPE_CLOSED
    except MemoryError:
        click.echo("error: out of memory. Pass a smaller --memory.", err=True)
        return FAILED
    except (SqlnormError, OSError) as error:
        first, *more = str(error).split("\n")  # Further lines are a database's, and laid out.
        click.echo("\n".join([hanging("error: ", first), *more]), err=True)
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED
    return status if isinstance(status, int) else 0
