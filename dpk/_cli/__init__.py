"""The command ``dpk``."""

import argparse
import io
import os
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from dpk import __version__
from dpk._cli import compare, gram, pairs, predict, search, train
from dpk._support.output import printable

# Each has a docstring, EXAMPLES, add_options and run.
_COMMANDS = compare, gram, search, pairs, train, predict


class _Parser(argparse.ArgumentParser):
    def __init__(self, examples: list[str], **options: Any) -> None:
        epilog = "examples:\n" + "".join(f"  {example}\n" for example in examples)
        super().__init__(
            epilog=epilog, formatter_class=argparse.RawDescriptionHelpFormatter, **options
        )

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def _build_parser() -> argparse.ArgumentParser:
    examples = [command.EXAMPLES[0] for command in _COMMANDS]
    parser = _Parser(examples, prog="dpk", description="Measure how similar parse trees are.")
    parser.add_argument("--version", action="version", version=f"dpk {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _COMMANDS:
        name, summary = command.__name__.rpartition(".")[2], command.__doc__
        own = subparsers.add_parser(
            name, examples=command.EXAMPLES, help=summary, description=summary
        )
        own.set_defaults(run=command.run)
        command.add_options(own)
    return parser


def _report(kind: str, message: object) -> None:
    # The library's advice names keyword arguments; here they are options.
    text = str(message).replace("normalize=True", "--normalize").replace("words=None", "--no-words")
    text = re.sub(
        r"\b(encoding|label|solver|tags|view|words)=(?:'([\w-]+)')?", r"--\1 \2", text
    ).rstrip()
    with suppress(OSError):
        print(f"dpk: {kind}: {printable(text)}", file=sys.stderr)


def _show_warning(message: object, *_: Any, **__: Any) -> None:
    _report("warning", message)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:  # closed; print() would send stderr's text to stdout
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    arguments = _build_parser().parse_args(argv)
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
    except (ImportError, MemoryError, OverflowError, TypeError, ValueError) as error:
        _report("error", str(error) or "out of memory")
        return 1
    return 0
