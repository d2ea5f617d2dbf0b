"""The commands that a table's page shows for readers to copy.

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
    """The commands that load a table, by label. `folder` is the address of the table's run."""
    formats = table.files_by_format()
    urls = {name: [f"{folder}/{file.name}" for file in files] for name, files in formats.items()}
    commands = {}
    if files := formats.get("postgres"):
        script = _in_one_transaction(files) if len(files) > 1 else _unpack(files, '"$d"/*')
        commands["Postgres"] = _download_and_run(files, folder, f"{script} | psql DB")
    if files := formats.get("mysql"):
        script = _unpack(files, '"$d"/*')
        commands["MySQL"] = _download_and_run(files, folder, f"{script} | mysql DB")
    if "parquet" in urls:
        commands |= _parquet_commands(urls["parquet"])
    elif "csv" in urls:
        # By default pandas would take a title like "NaN" for a missing value.
        read = "pd.read_csv(url, keep_default_na=False)"
        commands["pandas"] = f"pd.concat([{read} for url in {urls['csv']!r}], ignore_index=True)"
    return commands


def _parquet_commands(urls: list[str]) -> dict[str, str]:
    if len(urls) == 1:
        argument = repr(urls[0])
        pandas = f"pd.read_parquet({argument})"
    else:
        argument = repr(urls)
        pandas = f"pd.concat(map(pd.read_parquet, {argument}), ignore_index=True)"
    return {"DuckDB": f"SELECT * FROM read_parquet({argument}) LIMIT 10;", "pandas": pandas}


def _download_and_run(files: Sequence[PublishedFile], folder: str, load: str) -> str:
    """A shell command that runs `load` once all files are in "$d" with the right checksums."""
    # curl expands a range in brackets into one request for each part.
    url = f"{folder}/{files[0].name}".replace(".part-0001-", f".part-[0001-{len(files):04}]-")
    sums = " ".join(f"{file.sha256} {file.name}" for file in files)
    check = f"printf '%s  %s\\n' {sums} | sha256sum -c -"
    download = f"""(cd "$d" && curl -fsS --fail-early -O '{url}' && {check})"""
    return f"({_MAKE_FOLDER} && {download} && {load} && test ! -e {_FAILED})"


def _unpack(files: Sequence[PublishedFile], paths: str) -> str:
    """A shell command that prints the decompressed content of `paths`."""
    compression = FileName.parse(files[0].name).compression
    program = compression.unpack_command if compression else "cat"
    return f"{{ {program} {paths} || touch {_FAILED}; }}"


def _in_one_transaction(files: Sequence[PublishedFile]) -> str:
    """A shell command that prints all Postgres parts as a single transaction."""
    part = _unpack(files, '"$f"')
    parts = f'for f in "$d"/*; do {part} | {_STRIP_TRANSACTION} || touch {_FAILED}; done'
    return f"{{ echo 'BEGIN;'; {parts}; test -e {_FAILED} || echo 'COMMIT;'; }}"
