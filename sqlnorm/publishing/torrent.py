"""A run as a version 1 torrent, with the site as its web seed."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from sqlnorm.publishing.manifest import RunManifest

_SMALLEST_PIECE, _LARGEST_PIECE = 16 << 10, 16 << 20
_PIECE_COUNT = 2000  # About what clients expect.


def torrent_of(run: RunManifest, folder: Path, web_seed: str) -> bytes:
    """The content of the torrent for a run whose files are in `folder`.

    A client requests WEB_SEED/NAME/FILE, so the torrent's name is that of the run's folder.
    """
    piece_size = _piece_size(sum(file.size for file in run.files))
    paths = [folder / file.name for file in run.files]
    info = {
        "name": run.date,
        "source": run.wiki,
        "piece length": piece_size,
        "pieces": b"".join(_piece_hashes(paths, piece_size)),
        "files": [{"length": file.size, "path": [file.name]} for file in run.files],
    }
    return _bencoded({"info": info, "url-list": [web_seed]})


def _piece_size(total_size: int) -> int:
    power_of_two = 1 << (total_size // _PIECE_COUNT).bit_length()
    return min(max(power_of_two, _SMALLEST_PIECE), _LARGEST_PIECE)


def _piece_hashes(paths: list[Path], piece_size: int) -> Iterator[bytes]:
    """The hash of each piece. Pieces run on from one file into the next."""
    piece = b""
    for path in paths:
        with path.open("rb") as file:
            while chunk := file.read(piece_size - len(piece)):
                piece += chunk
                if len(piece) == piece_size:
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
