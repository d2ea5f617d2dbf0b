"""The commands that a table's page offers for copying.

Names and addresses hold nothing that needs quoting: the manifest and the settings check them.
"""

from collections.abc import Sequence

from sqlnorm.formats import FileName
from sqlnorm.publishing.manifest import PublishedFile, PublishedTable

# A plain sh runs its EXIT trap after a signal only if the signal has a trap too.
_MAKE_FOLDER = """d=$(mktemp -d) && trap 'rm -rf "$d"' EXIT && trap 'exit 1' HUP INT TERM"""
# A plain sh has no pipefail, so a failure inside a pipeline leaves this file.
_FAILED = '"$d/.failed"'
# A Postgres part has BEGIN in its opening lines, and COMMIT as its last line.
_STRIP_TRANSACTION = "sed '1,/^BEGIN;$/s/^BEGIN;$//; $d'"


def load_commands(table: PublishedTable, folder: str) -> dict[str, str]:
    """Each command by its label. `folder` is the address of the table's run."""
    formats = table.files_by_format()
    urls = {name: [f"{folder}/{file.name}" for file in files] for name, files in formats.items()}
    found = {}
    if files := formats.get("postgres"):
        script = _in_one_transaction(files) if len(files) > 1 else _unpack(files, '"$d"/*')
        found["Postgres"] = _download_and_run(files, folder, f"{script} | psql DB")
    if files := formats.get("mysql"):
        script = _unpack(files, '"$d"/*')
        found["MySQL"] = _download_and_run(files, folder, f"{script} | mysql DB")
    if parts := urls.get("parquet"):
        listed = repr(parts if parts[1:] else parts[0])
        found["DuckDB"] = f"SELECT * FROM read_parquet({listed}) LIMIT 10;"
        found["pandas"] = (
            f"pd.concat(map(pd.read_parquet, {listed}), ignore_index=True)"
            if parts[1:]
            else f"pd.read_parquet({listed})"
        )
    elif parts := urls.get("csv"):
        # By default pandas would take a title like "NaN" for a missing value.
        read = "pd.read_csv(url, keep_default_na=False)"
        found["pandas"] = f"pd.concat([{read} for url in {parts!r}], ignore_index=True)"
    return found


def _download_and_run(files: Sequence[PublishedFile], folder: str, load: str) -> str:
    """A shell command that runs `load` once all files are in "$d" with the right checksums."""
    url = f"{folder}/{files[0].name}".replace(".part-0001-", f".part-[0001-{len(files):04}]-")
    sums = " ".join(f"{file.sha256} {file.name}" for file in files)
    check = f"printf '%s  %s\\n' {sums} | sha256sum -c -"
    download = f"""(cd "$d" && curl -fsS --fail-early -O '{url}' && {check})"""
    return f"({_MAKE_FOLDER} && {download} && {load} && test ! -e {_FAILED})"


def _unpack(files: Sequence[PublishedFile], paths: str) -> str:
    compression = FileName.parse(files[0].name).compression
    program = compression.unpack_command if compression else "cat"
    return f"{{ {program} {paths} || touch {_FAILED}; }}"


def _in_one_transaction(files: Sequence[PublishedFile]) -> str:
    part = _unpack(files, '"$f"')
    parts = f'for f in "$d"/*; do {part} | {_STRIP_TRANSACTION} || touch {_FAILED}; done'
    return f"{{ echo 'BEGIN;'; {parts}; test -e {_FAILED} || echo 'COMMIT;'; }}"
