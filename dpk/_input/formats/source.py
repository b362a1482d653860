"""A path or an open file as a stream of UTF-8, with a cursor that the formats share."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from enum import Enum
from itertools import islice
from typing import IO, Any, NamedTuple

from dpk._input.brackets import Scanner
from dpk._input.dependencies import Tags, Words
from dpk._support.errors import ParseError
from dpk._trees.tree import Tree

Readable = str | os.PathLike[str] | IO[Any] | io.IOBase

_CHUNK = 1 << 17
_LONGEST_WHOLE_LINE = 1 << 20
LONGEST_RECORD = 1 << 24
_BLANKS = re.compile(rb"[ \t]*")
_LINE_END = re.compile(rb"\n")
_PREVIEW_LINES = 200
_UTF_16 = re.compile("\udcff\udcfe|\udcfe\udcff|(?:[^\0]\0){4}|(?:\0[^\0]){4}")
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)  # around text copied from a page
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")

COMMENT = re.compile(r"[#;]+(?: |$)|\*x\*")
# What parsers and the programs around them write in place of a tree, in any case.
FAILURES = frozenset(
    """sentence_skipped_or_unparsable null none nil na n/a #n/a <na> nan undefined "" error fail
    failed timeout noparse no_parse no-parse unparsable unparseable""".split()  # noqa: SIM905
) | {"no parse", "parse failed", "parse error"}


class Fit(Enum):
    """How well a file's first lines fit a format."""

    NO = 0
    LIKELY = 1  # a title or a parser's scores could look the same
    SURE = 2


class Options(NamedTuple):
    """What the caller wants of a file. A format ignores what does not apply to it."""

    view: str | None = None
    label: str | None = None
    words: Words = "form"
    tags: Tags = None
    all_views: bool = False  # else one tree a row is enough
    needs_labels: bool = True  # else a reader may yield bare trees
    # A model knows its training file's headers. A file of bare trees, or of rows still to be
    # labelled, need not have them.
    is_from_model: bool = False


class Row(NamedTuple):
    """One example of a labelled file. Its label is None if it is not known where labels stand."""

    line: int
    label: str | None
    views: dict[str, Any]


def first_data(lines: list[str]) -> Iterator[str]:
    """Yield the lines that may show a file's format: those up to the first with a tree."""
    for line in lines:
        line = line.lstrip(" \t")
        if line.strip() and not COMMENT.match(line):
            yield line
            if re.search(r"\([^()]*\(|^\(", line):
                return


def warn(source: "Source", failed: int, skipped: list[int]) -> None:
    """Give a file's one warning, if it needs any."""
    import warnings

    notes = [f"{failed} empty or failed parse(s) kept as empty trees, which score 0"] * bool(failed)
    if skipped:
        lines = ", ".join(map(str, skipped[:5]))
        notes.append(f"skipped text with no tree, first at line(s) {lines}; write () to keep a row")
    if notes:
        warnings.warn(f"{source.name}: {'; '.join(notes)}", stacklevel=6)


def _pieces(stream: Any) -> Iterator[str]:
    """Cut text so that a piece ends with a line or, in a very long line, with a token."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    held: list[str] = []
    size = 0
    while chunk := stream.read(_CHUNK):
        chunk = newlines.decode(chunk)
        size += len(chunk)
        cut = chunk.rfind("\n") + 1
        if not cut and size > _LONGEST_WHOLE_LINE:
            cut = max(map(chunk.rfind, "() \t\0")) + 1
        if cut:
            yield "".join([*held, chunk[:cut]])
            held, size, chunk = [], len(chunk) - cut, chunk[cut:]
        held.append(chunk)
    yield "".join([*held, "\n"])


def _why_not_text(text: str, encoding: str) -> str:
    if _UTF_16.match(text.replace("\xff\xfe", "", 1)):
        return f"this is not {encoding} text, and looks like UTF-16; pass encoding='utf-16'"
    if "\0" in text:
        return "this has a NUL byte, like an archive or another binary file; unpack or export it"
    example = "" if "latin" in encoding else ", such as encoding='latin-1'"
    return f"this is not {encoding} text; pass the file's encoding{example}"


def _blocks(stream: Any, name: str, encoding: str) -> Iterator[bytes]:
    line = 1
    for text in _pieces(stream):
        # Files joined with cat keep their byte-order marks, each at the start of a line.
        if "\ufeff" in text:
            text = text.lstrip("\ufeff").replace("\n\ufeff", "\n")
        if "```" in text:
            text = _FENCE.sub("", text)
        block = text.encode("utf-8", "surrogatepass")
        # Every surrogate starts with that byte, and searching for it is many times faster.
        if (b"\0" in block or b"\xed" in block) and (fault := _NOT_TEXT.search(text)):
            cause = _why_not_text(text + stream.read(_CHUNK), encoding)
            raise ParseError(cause, line + text.count("\n", 0, fault.start()), name)
        line += block.count(b"\n")
        yield block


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

    def preview(self) -> list[str]:
        """Return the first lines without consuming them. The last may be cut short."""
        while (
            sum(map(len, self._ahead)) < _CHUNK and (block := next(self._blocks, None)) is not None
        ):
            self._ahead.append(block)
        lines = islice(io.BytesIO(b"".join(self._ahead)), _PREVIEW_LINES)
        return [decode(line).removesuffix("\n") for line in lines]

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
        """Yield all lines, for a format that goes by them. The caller counts them."""
        line, held = self.line, ""
        while self.has_more():
            *lines, rest = decode(self._block[self._position :]).split("\n")
            self._position, line = len(self._block), line + len(lines)
            if lines:
                lines[0], held = held + lines[0], ""
                yield from lines
            held += rest
            if len(held) > LONGEST_RECORD:
                raise self.error(f"a line may have at most {LONGEST_RECORD:,} characters", line)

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


class _Borrowed(io.RawIOBase):
    """Hides a file's name, so that its content alone says how it is packed, and leaves it open."""

    def __init__(self, stream: Any) -> None:
        self._read, self._held = stream.read, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._held or self._read(len(buffer))
        data, self._held = data[: len(buffer)], data[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_text(source: Readable, encoding: str) -> Iterator[tuple[IO[str], str]]:
    """Yield a path, an open file or standard input as unpacked text, and its name."""
    import lzma
    import zlib

    from xopen import xopen

    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
    with ExitStack() as stack:
        stream: Any = source
        if source == "-":
            stream = getattr(sys.stdin, "buffer", sys.stdin or io.BytesIO())
        elif isinstance(source, str | os.PathLike):
            stream = stack.enter_context(open(source, "rb"))
        elif not hasattr(source, "read"):
            raise TypeError(f"expected a path or an open file, got {type(source).__name__}")
        name = str(getattr(stream, "name", "<file>"))
        try:
            if isinstance(stream, io.RawIOBase) or not isinstance(stream.read(0), str):
                unpacked = xopen(io.BufferedReader(_Borrowed(stream)), "rb", threads=0)
                # A byte that does not decode is kept, so that the error can name its line.
                text = io.TextIOWrapper(unpacked, encoding, "surrogateescape", newline="")
                stream = stack.enter_context(text)
            yield stream, name
        except UnicodeError:
            raise ParseError(_why_not_text("", stream.encoding or encoding), None, name) from None
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            if getattr(error, "errno", None) or isinstance(error, io.UnsupportedOperation):
                raise
            raise ParseError(f"the compressed data is damaged: {error}", None, name) from None


@contextmanager
def open_source(source: Readable, encoding: str) -> Iterator[Source]:
    with open_text(source, encoding) as (stream, name):
        yield Source(_blocks(stream, name, encoding), name)
