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

_LOADS = "Paste this into a shell to download the table, check it and load it."
_READS = "In Python, this reads the whole table into a DataFrame."
_ABOUT_SQLNORM = "You need sqlnorm, the program that made this site."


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
    commands = []
    if files := formats.get("postgres"):
        script = _in_one_transaction(files) if len(files) > 1 else _unpack(files, '"$d"/*')
        text = _download_and_load(files, folder, script, "psql")
        advice = "First replace `DB` with the name or URL of an existing database."
        commands.append(Command("Postgres", text, f"{_LOADS} {advice}"))
    if files := formats.get("mysql"):
        text = _download_and_load(files, folder, _unpack(files, '"$d"/*'), "mysql")
        advice = "First replace `DB` with an existing database, and any login options."
        commands.append(Command("MySQL", text, f"{_LOADS} {advice}"))
    if files := formats.get("parquet"):
        explanation = "In DuckDB, this shows the first 10 rows, straight from this site."
        commands.append(Command("DuckDB", _duckdb_query(files, folder), explanation))
        commands.append(Command("pandas", _pandas_code(files, folder, "read_parquet"), _READS))
    elif files := formats.get("csv"):
        # By default pandas would take a title like "NaN" for a missing value.
        text = _pandas_code(files, folder, "read_csv", ", keep_default_na=False")
        commands.append(Command("pandas", text, _READS))

    wanted, mirror = f"{run.wiki} {requested_as(name)}", f"--mirror {site}/"
    text = f"sqlnorm fetch {wanted} --date {run.date} --format {next(iter(formats))} {mirror}"
    explanation = "This downloads the table's files from this run, and checks them."
    commands.append(Command("sqlnorm fetch", text, f"{explanation} {_ABOUT_SQLNORM}"))
    if is_newest and table.change_files:
        database = f"{run.wiki}.duckdb"
        explanation = (
            f"This loads the table's newest run into the DuckDB file `{database}`. "
            "Run it again later to apply only the changes."
        )
        text = f"sqlnorm sync {wanted} --into {database} {mirror}"
        commands.append(Command("sqlnorm sync", text, explanation))
    return commands


def _url_of_parts(files: Sequence[PublishedFile], folder: str, number: str) -> str:
    """The address of a table's file. In that of a part, `number` stands for the part's number."""
    return f"{folder}/{files[0].name.replace('.part-0001-', f'.part-{number}-')}"


def _duckdb_query(files: Sequence[PublishedFile], folder: str) -> str:
    urls = repr(f"{folder}/{files[0].name}")
    if len(files) > 1:
        url = _url_of_parts(files, folder, "{:04d}")
        urls = f"[\n  format({url!r}, n)\n  for n in range(1, {len(files) + 1})\n]"
    return f"SELECT * FROM read_parquet({urls}) LIMIT 10;"


def _pandas_code(files: Sequence[PublishedFile], folder: str, read: str, options: str = "") -> str:
    """Python that reads a table with the pandas function `read`."""
    url = _url_of_parts(files, folder, "{n:04}")
    if len(files) == 1:
        return f"import pandas as pd\ndf = pd.{read}({url!r}{options})"
    return (
        "import pandas as pd\n"
        f"urls = [f{url!r} for n in range(1, {len(files) + 1})]\n"
        f"df = pd.concat([pd.{read}(url{options}) for url in urls], ignore_index=True)"
    )


def _download_and_load(
    files: Sequence[PublishedFile], folder: str, script: str, client: str
) -> str:
    """A shell command that pipes the output of `script` to a client, if all files are intact.

    The files are in "$d". The line that readers edit comes first, as the rest may be long.
    """
    # curl expands a range in brackets into one request for each part.
    url = _url_of_parts(files, folder, f"[0001-{len(files):04}]")
    sums = "".join(f"    {file.sha256} {file.name} \\\n" for file in files)
    return f"""\
( load() {{ {client} DB; }}
  {_MAKE_FOLDER} &&
  (cd "$d" && curl -fsS --fail-early -O '{url}') &&
  printf '%s  %s\\n' \\
{sums}    | (cd "$d" && sha256sum -c -) &&
  {script} | load &&
  test ! -e {_FAILED} )"""


def _unpack(files: Sequence[PublishedFile], paths: str) -> str:
    """A shell command that prints the decompressed content of `paths`."""
    compression = FileName.parse(files[0].name).compression
    program = compression.unpack_command if compression else "cat"
    return f"{{ {program} {paths} || touch {_FAILED}; }}"


def _in_one_transaction(files: Sequence[PublishedFile]) -> str:
    """A shell command that prints all Postgres parts as a single transaction."""
    part = _unpack(files, '"$f"')
    return f"""{{ echo 'BEGIN;'
    for f in "$d"/*; do
      {part} | {_STRIP_TRANSACTION} || touch {_FAILED}
    done
    test -e {_FAILED} || echo 'COMMIT;'
  }}"""
