"""The command ``dpk``."""

import io
import os
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from dpk._cli.arguments import build_parser
from dpk._support.output import printable


def _report(kind: str, message: object) -> None:
    # The library's advice names keyword arguments; here they are options.
    text = str(message).replace("normalize=True", "--normalize").replace("words=None", "--no-words")
    text = re.sub(r"\b(encoding|label|tags|view|words)=(?:'([\w-]+)')?", r"--\1 \2", text).rstrip()
    with suppress(OSError):
        print(f"dpk: {kind}: {printable(text)}", file=sys.stderr)


def _show_warning(message: object, *_: Any, **__: Any) -> None:
    _report("warning", message)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:  # closed; print() would send stderr's text to stdout
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    arguments = build_parser().parse_args(argv)
    if argv is None:
        # Leave by the usual way, so that a half-written file is removed.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = _show_warning
            arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        _report("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return 1
    except (ImportError, MemoryError, OverflowError, ValueError) as error:
        _report("error", str(error) or "out of memory")
        return 1
    return 0
