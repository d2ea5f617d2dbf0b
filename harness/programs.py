"""Find and run the programs that tests need: database servers, their clients, and others.

The folders in SQLNORM_TEST_PATH are searched first, so that other servers can be tested.
"""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

# Any other program is in a package of its own name.
_DEBIAN_PACKAGES = {
    "mariadbd": "mariadb-server",
    "mariadb-install-db": "mariadb-server",
    "mariadb": "mariadb-client",
    "mariadb-dump": "mariadb-client",
    "mysqld": "mysql-server-core",
    "mysql": "mysql-client-core",
    "mysqldump": "mysql-client-core",
    "postgres": "postgresql",
    "initdb": "postgresql",
    "psql": "postgresql-client",
    "pg_dump": "postgresql-client",
    "php": "php-cli",
    "xz": "xz-utils",
    "md5sum": "coreutils",
    "sha1sum": "coreutils",
    "sha256sum": "coreutils",
}


class MissingProgramError(Exception):
    """A program is not installed. The message says what to install."""


class ProgramFailedError(Exception):
    """A program failed. The message holds what it printed."""


def _chosen_folders() -> list[str]:
    return [
        folder for folder in os.environ.get("SQLNORM_TEST_PATH", "").split(os.pathsep) if folder
    ]


def is_oracle_mysql() -> bool:
    """Whether SQLNORM_TEST_PATH has Oracle's MySQL, which then takes the place of MariaDB."""
    path = os.pathsep.join(_chosen_folders())
    return bool(shutil.which("mysqld", path=path)) and not shutil.which("mariadbd", path=path)


def find(name: str) -> str:
    """The path of a program, looking also where Debian keeps servers, off a user's PATH."""
    newest_first = sorted(
        Path("/usr/lib/postgresql").glob("*/bin"),
        key=lambda folder: float(folder.parent.name),
        reverse=True,
    )
    folders = [*_chosen_folders(), *os.get_exec_path(), "/usr/sbin", *map(str, newest_first)]
    if path := shutil.which(name, path=os.pathsep.join(folders)):
        return path
    package = _DEBIAN_PACKAGES.get(name, name)
    raise MissingProgramError(f"{name} is not installed (on Debian: apt-get install {package})")


def require(*names: str) -> None:
    """Raise MissingProgramError, which skips a test, unless all these programs are installed."""
    for name in names:
        find(name)


def environment() -> dict[str, str]:
    """The environment, without the settings that a developer keeps for their own databases."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PG", "MYSQL_", "MARIADB_"))
    }


def run(name: str, *arguments: str, stdin: bytes = b"", **options: Any) -> bytes:
    """Run a program to its end and return its standard output."""
    done: subprocess.CompletedProcess[bytes] = subprocess.run(
        [find(name), *arguments],
        input=stdin,
        capture_output=True,
        env=environment(),
        check=False,
        **options,
    )
    if done.returncode:
        # Clients echo the failed statement, which can be a megabyte, before the error itself.
        complaint = (done.stderr or done.stdout)[-4000:].decode(errors="replace")
        raise ProgramFailedError(f"{name} exited with status {done.returncode}:\n{complaint}")
    return done.stdout
