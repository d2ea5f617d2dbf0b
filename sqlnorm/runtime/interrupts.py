"""Notices Ctrl-C while the main thread is in compiled code, where Python runs no signal handler."""

import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

# The signal handlers that are known to raise KeyboardInterrupt. The command line adds its own.
# Any other may only set a flag, and then its program expects the work to go on.
INTERRUPTING_HANDLERS: list[object] = [signal.default_int_handler]


@contextmanager
def on_interrupt(cancel: Callable[[], None]) -> Iterator[None]:
    """Call `cancel` on another thread at a signal that has one of the INTERRUPTING_HANDLERS.

    It should make the compiled code return. Any error that follows becomes KeyboardInterrupt.
    """
    if os.name != "posix" or threading.current_thread() is not threading.main_thread():
        yield
        return
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    previous = signal.set_wakeup_fd(sender.fileno())
    interrupted = threading.Event()

    def watch() -> None:
        with receiver:
            while numbers := receiver.recv(64):
                if previous != -1:  # An event loop's, which must still hear of its signals.
                    with suppress(OSError):
                        os.write(previous, numbers)
                if any(signal.getsignal(number) in INTERRUPTING_HANDLERS for number in numbers):
                    interrupted.set()
                    cancel()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        try:
            yield
        finally:
            signal.set_wakeup_fd(previous)
            sender.close()  # This ends the thread.
            watcher.join()
    except Exception:
        if interrupted.is_set():  # Compiled code may have swallowed the handler's exception.
            raise KeyboardInterrupt from None
        raise
