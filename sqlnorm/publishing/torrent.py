"""A run as a version 1 torrent, with the site as its web seed."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from sqlnorm.publishing.manifest import RunManifest

_SMALLEST_PIECE, _LARGEST_PIECE = 16 << 10, 16 << 20
_PIECES = 2000  # About what clients expect.


def torrent_of(run: RunManifest, folder: Path, web_seed: str) -> bytes:
    """A client asks for the seed's address, then the torrent's name, then a file's."""
    share = sum(file.size for file in run.files) // _PIECES
    piece = min(max(1 << share.bit_length(), _SMALLEST_PIECE), _LARGEST_PIECE)
    info = {
        "name": run.date,
        "source": run.wiki,
        "piece length": piece,
        "pieces": b"".join(_hashes([folder / file.name for file in run.files], piece)),
        "files": [{"length": file.size, "path": [file.name]} for file in run.files],
    }
    return _bencoded({"info": info, "url-list": [web_seed]})


def _hashes(paths: list[Path], size: int) -> Iterator[bytes]:
    piece = b""
    for path in paths:
        with path.open("rb") as file:
            while len(piece := piece + file.read(size - len(piece))) == size:
                yield hashlib.sha1(piece, usedforsecurity=False).digest()
                piece = b""
    if piece:
        yield hashlib.sha1(piece, usedforsecurity=False).digest()


def _bencoded(value: object) -> bytes:
    if isinstance(value, dict):
        pairs = (_bencoded(key) + _bencoded(value[key]) for key in sorted(value))
        return b"d%be" % b"".join(pairs)
    if isinstance(value, list):
        return b"l%be" % b"".join(map(_bencoded, value))
    if isinstance(value, int):
        return b"i%de" % value
    raw = value if isinstance(value, bytes) else str(value).encode()
    return b"%d:%b" % (len(raw), raw)
