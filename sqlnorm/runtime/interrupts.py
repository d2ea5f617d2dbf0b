"""Notices Ctrl-C while the main thread is in compiled code, where Python runs no signal handler."""

import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def on_interrupt(cancel: Callable[[], None]) -> Iterator[None]:
    """Call `cancel` on another thread at Ctrl-C, or at a signal that has the same handler.

    It should make the compiled code return. Any error that follows becomes KeyboardInterrupt.
    """
    if os.name != "posix" or threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.getsignal(signal.SIGINT)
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
                if handler in map(signal.getsignal, numbers):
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
