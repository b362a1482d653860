"""A path or an open file as a stream of UTF-8, with a cursor that the formats share."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any, NamedTuple

from dpk._input.brackets import Scanner
from dpk._support.errors import ParseError
from dpk._trees.tree import Tree

Readable = str | os.PathLike[str] | IO[Any] | io.IOBase

_CHUNK = 1 << 17
_LONGEST_WHOLE_LINE = 1 << 20
_BLANKS = re.compile(rb"[ \t]*")
_LINE_END = re.compile(rb"\n")


class Row(NamedTuple):
    """One example of a labelled file."""

    line: int
    label: str
    views: dict[str, Any]


def _chunks(stream: Any, name: str, encoding: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)()
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    read = getattr(stream, "read1", stream.read)
    line, more = 1, True
    while more:
        try:
            data = read(_CHUNK)
            more = bool(data)
            text = data if isinstance(data, str) else decoder.decode(data, not more)
            text = newlines.decode(text, not more)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].count(b"\n")
            raise _not_in(getattr(stream, "encoding", encoding), line, name) from None
        if "\0" in text:  # UTF-16 without a byte-order mark is also valid UTF-8
            raise _not_in(encoding, line + text.count("\n", 0, text.index("\0")), name)
        line += text.count("\n")
        yield text


def _not_in(encoding: str, line: int, name: str) -> ParseError:
    cause = f"this is not {encoding} text; pass the file's encoding, such as encoding='latin-1'"
    return ParseError(cause, line, name)


def _blocks(chunks: Iterator[str]) -> Iterator[bytes]:
    """Regroup text so that a block ends with a line or, in a very long line, with a token."""
    held: list[str] = []
    size = 0
    for chunk in chunks:
        size += len(chunk)
        cut = chunk.rfind("\n") + 1
        if not cut and size > _LONGEST_WHOLE_LINE:
            cut = max(map(chunk.rfind, "() \t")) + 1
        if cut:
            yield _encode([*held, chunk[:cut]])
            held, size, chunk = [], len(chunk) - cut, chunk[cut:]
        held.append(chunk)
    yield _encode([*held, "\n"])


def _encode(parts: list[str]) -> bytes:
    # Files joined with cat keep their byte-order marks, each at the start of a line.
    text = "".join(parts).lstrip("\ufeff").replace("\n\ufeff", "\n")
    return text.encode("utf-8", "surrogatepass")


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


class Source:
    """A cursor over text that always ends with a newline."""

    def __init__(self, blocks: Iterator[bytes], name: str) -> None:
        self.name = name
        self.scanner = Scanner(name)
        self._blocks = blocks
        self._ahead: list[bytes] = []
        self._block = b""
        self._position = 0

    @property
    def line(self) -> int:
        return self.scanner.line

    def error(self, cause: str, line: int | None = None) -> ParseError:
        return ParseError(cause, line or self.line, self.name)

    def has_more(self) -> bool:
        while self._position == len(self._block):
            block = self._ahead.pop(0) if self._ahead else next(self._blocks, None)
            if block is None:
                return False
            self._block, self._position = block, 0
        return True

    def preview(self) -> Iterator[str]:
        """Yield the first lines without consuming them."""
        for block in self._blocks:
            self._ahead.append(block)
            yield from map(decode, io.BytesIO(block))
            if sum(map(len, self._ahead)) > _LONGEST_WHOLE_LINE:
                return

    def next_is(self, prefix: bytes | tuple[bytes, ...]) -> bool:
        return self.has_more() and self._block.startswith(prefix, self._position)

    def peek(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        return pattern.match(self._block, self._position) if self.has_more() else None

    def take(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        """Consume a match within the line, if there is one here."""
        match = self.peek(pattern)
        if match:
            self._position = match.end()
        return match

    def skip_blanks(self) -> None:
        self.take(_BLANKS)

    def take_until(self, delimiter: re.Pattern[bytes]) -> str:
        """Consume the text before a delimiter, which must also match a newline."""
        parts = []
        while self.has_more():
            match = delimiter.search(self._block, self._position)
            stop = match.start() if match else len(self._block)
            parts.append(self._block[self._position : stop])
            self._position = stop
            if match:
                break
        return decode(b"".join(parts))

    def take_line(self) -> str:
        """Consume the rest of the line, with its newline."""
        text = self.take_until(_LINE_END)
        self.take(_LINE_END)
        self.scanner.line += 1
        return text

    def lines(self) -> Iterator[str]:
        """Yield all lines, for a format whose lines are short. The caller counts them."""
        line = self.line
        while self.has_more():
            *lines, rest = decode(self._block[self._position :]).split("\n")
            if rest:
                raise self.error("this line is over a million characters long", line)
            self._position, line = len(self._block), line + len(lines)
            yield from lines

    def trees(self, limit: int = -1) -> Iterator[Tree]:
        """Yield trees, up to the first text outside one."""
        while limit and self.has_more():
            trees = self.scanner.scan(self._block, self._position, limit)
            self._position = self.scanner.position
            limit -= len(trees)
            yield from trees
            if self._position < len(self._block):
                return
        self.scanner.finish()

    def tree(self) -> Tree:
        """Read the tree whose bracket is next."""
        (tree,) = self.trees(1)
        return tree


@contextmanager
def open_source(source: Readable, encoding: str) -> Iterator[Source]:
    import gzip
    import zlib

    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
    with ExitStack() as stack:
        stream: Any = source
        if source == "-":
            stream = getattr(sys.stdin, "buffer", sys.stdin)
        elif isinstance(source, str | os.PathLike):
            stream = stack.enter_context(open(source, "rb"))
        elif not hasattr(source, "read"):
            raise TypeError(f"expected a path or an open file, got {type(source).__name__}")
        name = str(getattr(stream, "name", "<file>"))
        if hasattr(stream, "peek") and stream.peek(2).startswith(b"\x1f\x8b"):
            stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
        try:
            yield Source(_blocks(_chunks(stream, name, encoding)), name)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ParseError(f"the gzip data is damaged: {error}", None, name) from None
