"""Files that get mistaken for MySQL dumps, and the error message for each."""

import re

from sqlnorm.errors import DumpError

HEAD_BYTES = 4096

_NOT_A_FILE = (
    "which cannot be read from a pipe or from inside another file. "
    "Save it as a file of its own, and name that file."
)
_CONTROL_BYTE = re.compile(rb"[\0-\x08\x0e-\x1f]")
_START = rb"(?:\xef\xbb\xbf)?\s*"
_POSTGRES_SETS = rb"(?:(?:--|SET )[^\n]*\n|\s)*SET standard_conforming_strings"
_WRONG_FILES = {
    _START + rb"\Z": "is empty. If it was a download or a backup, that step failed.",
    _START + rb"(?:<\?xml[^>]*>\s*)?<mediawiki": (
        "is a MediaWiki XML dump, but SQL is needed here. "
        "If it is a named pipe, end its name in .xml."
    ),
    _START + rb"(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body|h1|title|br)": (
        "is an HTML page, not a MySQL dump. A web server probably sent an error page: "
        "check the address and download it again."
    ),
    _START + rb"<\?php": (
        "starts with PHP code. If it is a backup with SQL after that, remove the PHP."
    ),
    _START + rb"<": (
        "is XML, but not a MediaWiki dump, which starts with <mediawiki>. "
        "Dump a database as SQL, or export a wiki's pages with Special:Export."
    ),
    _START + rb"[\[{]": "is JSON, not a MySQL dump.",
    rb"PGDMP|" + _START + rb"(?:(?:--\s*)+PostgreSQL database|" + _POSTGRES_SETS + rb")": (
        "is a PostgreSQL dump, not a MySQL dump. Load it with psql or pg_restore."
    ),
    _START + rb"(?:--[^\n]*\n)*\\set ON_ERROR_STOP": (
        "is a PostgreSQL script, not a MySQL dump. Run it with psql."
    ),
    _START + rb"(?:USE \[|SET ANSI_NULLS |/\*{6} Object: )": (
        "is a SQL Server script, not a MySQL dump. Run it with sqlcmd."
    ),
    rb"SQLite format 3|PRAGMA foreign_keys": "is from SQLite, not a MySQL dump.",
    rb"\xff\xfe|\xfe\xff|(?:[ -~]\0){4}|(?:\0[ -~]){4}": (
        "is UTF-16, as PowerShell's > writes it, which also changes binary values. "
        "Dump it again with mysqldump --result-file=FILE."
    ),
    rb"PK\x03\x04": f"is a zip archive, {_NOT_A_FILE}",
    rb"Rar!": "is a RAR archive. Unpack it, and pass the files inside.",
    rb".{257}ustar(?:\0| {2}\0)": f"is a tar archive, {_NOT_A_FILE}",
    rb"\x04\x22\x4d\x18|LZIP|\x89LZO|\x1f\x9d": (
        "is compressed, but not with gzip, bzip2, xz, zstd or 7z. Decompress it first."
    ),
    rb"Salted__|age-encryption|-----BEGIN (?:PGP|AGE)": "is encrypted. Decrypt it first.",
    rb"\xfebin": "is a MySQL binary log, not a dump.",
    rb"XBSTCK01": (
        "is a physical backup from XtraBackup or mariadb-backup. Restore it, and dump that server."
    ),
    rb".{8}DUCK\S\0{7}": "is a DuckDB database, not a MySQL dump. Open it with DuckDB.",
    rb"Usage: \S*(?:mysqldump|mariadb-dump)": (
        "holds only mysqldump's usage message. The dump failed: check its arguments."
    ),
    rb"PAR1": "is a Parquet file, not a MySQL dump.",
    rb"version https://git-lfs": "is a Git LFS pointer. Fetch the file with `git lfs pull`.",
    rb"(?:(?:--|#)[^\r\n]*|[^\n]*;)\r[^\r\n]*+\r[^\n]*+\n?\Z": (
        "ends its lines with a bare CR, so a comment would hide everything after it. "
        "Save it with LF line ends."
    ),
}


def refuse_mysql_shell_file(head: bytes, name: str) -> None:
    """Refuse a file of a MySQL Shell dump as a source of rows. It does serve as a --schema."""
    if re.match(_START + rb"-- MySQLShell dump ", head):
        raise DumpError(
            f"{name} is part of a MySQL Shell dump, whose rows are not SQL: they are in files such "
            "as .tsv.zst beside it. Restore the dump with util.loadDump, then pass the mysql:// "
            "address of that database, or a mysqldump of it."
        )


def refuse_binary_file(head: bytes, name: str) -> None:
    """Refuse a file that starts with no statement, if it is not even text."""
    if _CONTROL_BYTE.search(head):
        raise DumpError(
            f"{name} is binary data, not SQL. If it is a piece of a split file, join the pieces "
            "with cat. If it is one of a server's data files, start that server and dump it."
        )


def wrong_file_problem(head: bytes) -> str | None:
    """What a file is, if its first bytes show that it is not a MySQL dump."""
    for pattern, problem in _WRONG_FILES.items():
        if re.match(pattern, head, re.IGNORECASE | re.DOTALL):
            return problem
    return None


def refuse_wrong_file(head: bytes, name: str) -> None:
    """Refuse a file whose first bytes show that it is not a MySQL dump."""
    if problem := wrong_file_problem(head):
        raise DumpError(f"{name} {problem}")
