"""The command as a process: its signals and exit code. It imports only the standard library."""

import gc
import os
import signal
import sys
import threading
from types import FrameType

_STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
_RETRY_SECONDS = 0.05


def run_process() -> int:
    """A stop signal unwinds the stack, which removes drafts, and exits with 128 plus its number."""
    received_signals: list[int] = []

    def interrupt(signal_number: int, _: FrameType | None) -> None:
        received_signals.append(signal_number)
        raise KeyboardInterrupt

    def retry_interrupt(unraisable: sys.UnraisableHookArgs) -> None:
        # An exception cannot leave a finalizer or one of LLVM's callbacks.
        if unraisable.exc_type is KeyboardInterrupt and received_signals:
            timer = threading.Timer(_RETRY_SECONDS, signal.raise_signal, received_signals[:1])
            timer.daemon = True
            timer.start()
        elif not received_signals:
            sys.__unraisablehook__(unraisable)

    exit_code = 128 + signal.SIGINT
    try:
        sys.unraisablehook = retry_interrupt
        for signal_number in _STOP_SIGNALS:
            if signal.getsignal(signal_number) is not signal.SIG_IGN:  # As under nohup.
                signal.signal(signal_number, interrupt)
        exit_code = _run_command()
    except BaseException as error:
        # A native module that is interrupted can raise an exception of its own.
        if not received_signals and not isinstance(error, KeyboardInterrupt):
            raise
    finally:
        for signal_number in _STOP_SIGNALS:
            if signal.getsignal(signal_number) is not signal.SIG_IGN:
                signal.signal(signal_number, signal.SIG_DFL)
    return 128 + received_signals[0] if received_signals and exit_code else exit_code


def _run_command() -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads would spin against ours.
    gc.set_threshold(200_000)  # Each full collection walks all of Numba's objects.
    from leafwise.cli.app import main

    exit_code = main()
    gc.freeze()  # And so would the one at exit.
    return exit_code
