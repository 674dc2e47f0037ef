"""The `graft` command, which is also `python -m graft`."""

import os
import signal
import sys

import graft


def main() -> int:
    # Python sets these up for itself, and the command leaves alone a signal that is ignored or handled.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return graft._command([os.fsencode(argument) for argument in sys.argv])


if __name__ == "__main__":
    sys.exit(main())
