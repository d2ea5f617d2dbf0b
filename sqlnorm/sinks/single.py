"""The one file, or standard output, that `query` or `diff` writes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sqlnorm.errors import UsageError
from sqlnorm.formats import FORMATS, ONLY_CONVERT_WRITES_XML, XML, FileType, validate_level
from sqlnorm.options import Location
from sqlnorm.runtime.compression import Compressor
from sqlnorm.runtime.files import Output, PendingFiles, StandardOutput, require_free
from sqlnorm.runtime.permissions import UMASK_ONLY, Permissions
from sqlnorm.runtime.workers import Workers
from sqlnorm.sinks.destination import describe_endings, file_type_of, output_path
from sqlnorm.sources.base import Source, permissions_of


@dataclass(frozen=True)
class SingleOutput:
    """Where to write one file, and in which type."""

    path: Path | None  # None is standard output.
    type: FileType
    level: int | None = None
    permissions: Permissions = UMASK_ONLY

    @classmethod
    def at(
        cls,
        output: Location,
        sources: Sequence[Source],
        *,
        allow_scripts: bool,
        force: bool,
        level: int | None = None,
    ) -> Self:
        """The output that -o names, for rows from these sources. Standard output gets CSV."""
        if output == "-":
            return cls(None, FileType(FORMATS["csv"]))
        path = output_path(output)
        allowed = [known for known in FORMATS.values() if allow_scripts or not known.is_script]
        file_type = file_type_of(path)
        if file_type and file_type.format is XML:
            raise UsageError(
                f"{ONLY_CONVERT_WRITES_XML} -o may end in {describe_endings(allowed)}."
            )
        if not file_type or file_type.format not in allowed or path.is_dir():
            raise UsageError(f"-o must name a file that ends in {describe_endings(allowed)}.")
        validate_level(level, [file_type])
        require_free(path, [read for source in sources for read in source.disk_paths], force)
        return cls(path, file_type, level, permissions_of(sources))

    @contextmanager
    def opened(self, workers: Workers) -> Iterator[Output]:
        """Open it for writing. A file gets its name only if the block ends without an error."""
        with PendingFiles() as files:
            if self.path:
                files.make_folder(self.path.parent)
            out = files.create(self.path, self.permissions) if self.path else StandardOutput()
            if self.type.compression:
                compressor = Compressor(out, self.type.compression, self.level, workers)
                yield compressor
                compressor.finish()
            else:
                yield out
            out.close()
