"""The commands that a table's page shows for readers to copy.

Names and addresses hold nothing that needs quoting: the manifest and the settings check them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlnorm.formats import FileName
from sqlnorm.mirror.xml_dumps import requested_as
from sqlnorm.publishing.manifest import PublishedFile, RunManifest

# A plain sh runs its EXIT trap after a signal only if the signal has a trap too.
_MAKE_FOLDER = """d=$(mktemp -d) && trap 'rm -rf "$d"' EXIT && trap 'exit 1' HUP INT TERM"""
# A plain sh has no pipefail, so a failure inside a pipeline leaves this file.
_FAILED = '"$d/.failed"'
# A Postgres part has BEGIN in its opening lines, and COMMIT as its last line.
_STRIP_TRANSACTION = "sed '1,/^BEGIN;$/s/^BEGIN;$//; $d'"

_LOADS = "In a shell: downloads the table, checks it, and loads it."
_READS = "In Python, after `import pandas as pd`: reads the whole table into a DataFrame."
_ABOUT_SQLNORM = "It needs sqlnorm, the command-line program in Python that made this site."


@dataclass(frozen=True)
class Command:
    """A command to copy, and what it does. The explanation has code between backticks."""

    label: str
    text: str
    explanation: str


def load_commands(run: RunManifest, name: str, site: str, is_newest: bool) -> list[Command]:
    """The commands that load a run's table from the address `site`.

    `is_newest` says that no later run has the table. Only then would `sync` load this one.
    """
    table, folder = run.tables[name], f"{site}/{run.folder}"
    formats = table.files_by_format()
    urls = {each: [f"{folder}/{file.name}" for file in files] for each, files in formats.items()}
    commands = []
    if files := formats.get("postgres"):
        script = _in_one_transaction(files) if len(files) > 1 else _unpack(files, '"$d"/*')
        text = _download_and_run(files, folder, f"{script} | psql DB")
        advice = "Replace `DB`, near the end, with the name or URL of an existing database."
        commands.append(Command("Postgres", text, f"{_LOADS} {advice}"))
    if files := formats.get("mysql"):
        script = _unpack(files, '"$d"/*')
        text = _download_and_run(files, folder, f"{script} | mysql DB")
        advice = "Replace `DB`, near the end, with the name of an existing database."
        commands.append(Command("MySQL", text, f"{_LOADS} {advice}"))
    if "parquet" in urls:
        commands += _parquet_commands(urls["parquet"])
    elif "csv" in urls:
        # By default pandas would take a title like "NaN" for a missing value.
        read = "pd.read_csv(url, keep_default_na=False)"
        text = f"pd.concat([{read} for url in {urls['csv']!r}], ignore_index=True)"
        commands.append(Command("pandas", text, _READS))

    wanted, mirror = f"{run.wiki} {requested_as(name)}", f"--mirror {site}/"
    text = f"sqlnorm fetch {wanted} --date {run.date} --format {next(iter(formats))} {mirror}"
    explanation = "In a shell: downloads this run's files, and checks them."
    commands.append(Command("sqlnorm fetch", text, f"{explanation} {_ABOUT_SQLNORM}"))
    if is_newest and table.change_files:
        database = f"{run.wiki}.duckdb"
        explanation = (
            f"In a shell: loads the table's newest run into the DuckDB file `{database}`. "
            "Run it again later to apply only the changes."
        )
        text = f"sqlnorm sync {wanted} --into {database} {mirror}"
        commands.append(Command("sqlnorm sync", text, explanation))
    return commands


def _parquet_commands(urls: list[str]) -> list[Command]:
    if len(urls) == 1:
        argument = repr(urls[0])
        pandas = f"pd.read_parquet({argument})"
    else:
        argument = repr(urls)
        pandas = f"pd.concat(map(pd.read_parquet, {argument}), ignore_index=True)"
    query = f"SELECT * FROM read_parquet({argument}) LIMIT 10;"
    return [
        Command("DuckDB", query, "In DuckDB: shows the first 10 rows, straight from this site."),
        Command("pandas", pandas, _READS),
    ]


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
