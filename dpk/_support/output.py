"""Writing results: whole or not at all, and with users' text kept as text."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_FORMULA = re.compile(r"\s*[=+@-]")
_PLAIN_NUMBER = re.compile(r"[-+](?:[0-9]++(?:\.[0-9]++)?|\.[0-9]++)(?:[eE][-+]?[0-9]+)?")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def csv_text(text: str) -> str:
    """Keep a spreadsheet from running a cell as a formula, and a terminal from obeying it."""
    text = printable(text)
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey, or that XML forbids."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` only if all goes well."""
    if os.path.isdir(path):
        raise IsADirectoryError(f"{os.fspath(path)} is a folder; name a file")
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        yield Path(path)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    try:
        if target.exists():
            draft.chmod(target.stat().st_mode)
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
