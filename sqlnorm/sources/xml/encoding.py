"""Converts an XML file back to what MediaWiki wrote: UTF-8 with LF line ends."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from sqlnorm.errors import DumpError
from sqlnorm.messages import excerpt

HEAD_BYTES = 4096

_DECLARED_ENCODING = re.compile(rb"<\?xml[^>]*\sencoding\s*=\s*[\"']([\w.-]+)")
_BEFORE_ROOT = rb"(?>\s++|<\?.*?\?>|<!--.*?-->)*"
_ROOT = rb"<(?:[\w.-]+:)?mediawiki(?=[\s/>])"
_START = re.compile(_BEFORE_ROOT + rb"(?:<!DOCTYPE\s+mediawiki|" + _ROOT + rb")", re.DOTALL)
_FIRST_LINE = re.compile(_BEFORE_ROOT + _ROOT + rb"[^>]*>[ \t]*(?P<end>\r*\n?)", re.DOTALL)
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _head_in_utf8(head: bytes) -> bytes:
    if head.startswith(_UTF16_MARKS):
        return head.decode("utf-16", errors="ignore").encode()
    return head.removeprefix(codecs.BOM_UTF8)


def is_mediawiki_xml(head: bytes) -> bool:
    """Whether a file starts like MediaWiki's XML."""
    return bool(_START.match(_head_in_utf8(head)))


class Utf8Text:
    """The chunks of an XML file, in UTF-8. A byte order mark or a declaration may name another.

    MediaWiki ends the lines of its markup with LF. If they end in CRLF, then a program has put a CR
    before every LF, and those are taken out again.
    """

    def __init__(self, chunks: Iterator[bytes], name: str) -> None:
        self._name = name
        head, self._chunks = _peek_head(chunks)
        first_line = _FIRST_LINE.match(_head_in_utf8(head))
        line_end = first_line["end"] if first_line else b""
        if line_end not in (b"", b"\n", b"\r\n"):
            raise DumpError(
                f"{name} has line ends other than LF or CRLF, which cannot be told from the "
                "carriage returns in its pages. Save it with LF line ends."
            )
        self.has_crlf = line_end == b"\r\n"
        self._encoding = self._encoding_of(head)
        if head.startswith(codecs.BOM_UTF8):
            self._chunks = chain([next(self._chunks).removeprefix(codecs.BOM_UTF8)], self._chunks)

    def _encoding_of(self, head: bytes) -> str:
        if head.startswith(_UTF16_MARKS):
            return "utf-16"
        declared = _DECLARED_ENCODING.match(head)
        if not declared:
            return "utf-8"
        try:
            # If the declared encoding is right, the declaration reads the same in it as in ASCII.
            if declared[0].decode(declared[1].decode()) == declared[0].decode():
                return codecs.lookup(declared[1].decode()).name
        except (LookupError, ValueError):
            pass
        raise DumpError(
            f"{self._name} declares the encoding {excerpt(declared[1])}, which is unknown or is "
            "not the one that it is in. Save it as UTF-8, without that declaration."
        )

    def __iter__(self) -> Iterator[bytes]:
        chunks = self._chunks if self._encoding == "utf-8" else self._transcoded()
        return _with_lf(chunks) if self.has_crlf else chunks

    def _transcoded(self) -> Iterator[bytes]:
        decoder = codecs.getincrementaldecoder(self._encoding)()
        try:
            for chunk in self._chunks:
                yield decoder.decode(chunk).encode()
        except UnicodeError:
            raise DumpError(
                f"{self._name} is damaged: it is not valid {self._encoding}. "
                "Download or copy it again."
            ) from None


def _peek_head(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first bytes, and all chunks, of which the first holds those bytes."""
    head = b""
    try:
        while len(head) < HEAD_BYTES and (chunk := next(chunks, b"")):
            head += chunk
    except EOFError:
        return head, _cut_after(head)
    return head[:HEAD_BYTES], chain([head], chunks)


def _cut_after(head: bytes) -> Iterator[bytes]:
    yield head
    raise EOFError


def _with_lf(chunks: Iterator[bytes]) -> Iterator[bytes]:
    held_back = b""
    for chunk in chunks:
        text = held_back + chunk
        held_back = b"\r" if text.endswith(b"\r") else b""
        yield text.removesuffix(held_back).replace(b"\r\n", b"\n")
