"""The one file, or standard output, that a command other than `convert` writes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlnorm.errors import UsageError
from sqlnorm.options import Location
from sqlnorm.permissions import UMASK_ONLY, Permissions
from sqlnorm.sinks import FORMATS
from sqlnorm.sinks.base import Writer
from sqlnorm.sinks.compression import Compressor
from sqlnorm.sinks.destination import Target, require_level, target_of
from sqlnorm.sinks.files import PendingFiles, StandardOutput, require_free
from sqlnorm.workers import Workers


@dataclass(frozen=True)
class SingleOutput:
    path: Path | None  # None is standard output.
    target: Target
    level: int | None = None
    permissions: Permissions = UMASK_ONLY

    @classmethod
    def at(
        cls,
        output: Location,
        formats: Sequence[str],
        inputs: Sequence[Path],
        *,
        force: bool,
        level: int | None = None,
    ) -> "SingleOutput":
        """Standard output gets CSV."""
        if output == "-":
            return cls(None, Target(FORMATS["csv"], "none"))
        path = Path(output)
        target = target_of(path)
        if not target or target.format.name not in formats or path.is_dir():
            endings = ", ".join(FORMATS[name].ending for name in formats)
            raise UsageError(
                f"-o takes a file that ends in {endings}; text may add .xz, .gz or .zst."
            )
        require_level(level, [target])
        require_free(path, inputs, force)
        return cls(path, target, level, Permissions.of(inputs))

    @contextmanager
    def opened(self, workers: Workers) -> Iterator[Writer]:
        with PendingFiles() as files:
            if self.path:
                files.make_folder(self.path.parent)
            out = files.create(self.path, self.permissions) if self.path else StandardOutput()
            if self.target.compression == "none":
                yield out
            else:
                compressor = Compressor(out, self.target.compression, self.level, workers)
                yield compressor
                compressor.finish()
            out.close()
