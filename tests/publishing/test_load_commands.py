"""The shell commands on a table's page, run against real servers."""

import html
import os
import re
import subprocess

import pytest

from harness import programs
from harness.databases import HOST, USER
from tests.support.imitation import Imitation
from tests.support.sites import published, put_dumps

# In Postgres's scripts these rows look like the statements around them.
ROWS = sorted(["BEGIN;", "COMMIT;", "\\.", *(f"row {n:03}" for n in range(200))])
DUMP = "CREATE TABLE words (word varchar(20) PRIMARY KEY); INSERT INTO words VALUES {};".format(
    ",".join(f"({word!r})" for word in ROWS)
).encode()
UNPACKERS = ("xz", "gzip", "zstd", "cat")
LAYOUTS = [("xz", "1K"), ("xz", "1G"), ("none", "1K"), ("none", "1G"), ("gz", "1K"), ("zst", "1K")]


@pytest.fixture(scope="module", params=LAYOUTS, ids="-".join)
def server(request, tmp_path_factory):
    folder, (compress, part_size) = tmp_path_factory.mktemp("commands"), request.param
    dumps = put_dumps(folder / "dumps", "xxwiki", "20260101", {"words": DUMP})
    server = Imitation(folder / "site")
    settings = {"compress": compress, "part_size": part_size, "base_url": server.url}
    published(dumps, server.root, tables="words", formats=["postgres", "mysql"], **settings)
    yield server
    server.close()


class Reader:
    """Someone who pastes the page's command for one database into a shell."""

    def __init__(self, server, label, database, folder):
        self.database, self.folder = database, folder
        page = (server.root / "xxwiki/tables/words.html").read_text()
        command = html.unescape(re.search(f"<b>{label}</b>.*?<pre[^>]*>(.*?)</pre>", page, re.S)[1])
        login = f"-h{HOST} -P{database.port} -u{USER} -p{database.password} {database.name}"
        command = command.replace("psql DB", f"psql -X {database.url}")
        self.command = command.replace("mysql DB", f"mysql --no-defaults {login}")
        ending = "pg" if label == "Postgres" else "mysql"
        self.files = sorted(server.root.glob(f"xxwiki/20260101/*.{ending}.sql*"))

    def paste(self, shell, before=""):
        """As the left side of &&, where `set -e` would have no effect."""
        line, environment = f"{before}{self.command} && true", {"TMPDIR": str(self.folder)}
        done = subprocess.run(
            [shell, "-c", line], cwd=self.folder, env=os.environ | environment, capture_output=True
        )
        assert list(self.folder.iterdir()) == []
        return done

    def has_table(self):
        try:
            self.database.query("SELECT 1 FROM words")
        except Exception as error:
            assert "exist" in str(error)
            return False
        return True


@pytest.fixture
def reader(request, server, tmp_path):
    programs.require("curl", "sha256sum", *UNPACKERS)
    database = request.getfixturevalue({"Postgres": "postgres", "MySQL": "mariadb"}[request.param])
    (folder := tmp_path / "a folder").mkdir()
    return Reader(server, request.param, database, folder)


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("reader", ["Postgres", "MySQL"], indirect=True)
def test_a_table_loads_whole_or_not_at_all(server, reader, shell):
    for file in {reader.files[0], reader.files[-1]}:
        # The last two are an empty file and a redirect, which curl takes for a success.
        for fault in ((404, {}), "cut", "flip", "longer", (200, {}), (302, {"Location": "/"})):
            server.faults[file.name].append(fault)
            assert reader.paste(shell).returncode != 0, fault
            assert not reader.has_table(), fault
    done = reader.paste(shell)
    assert (done.returncode, done.stderr) == (0, b"")
    assert sorted(word for (word,) in reader.database.query("SELECT * FROM words")) == ROWS
    assert reader.paste(shell).returncode != 0


@pytest.mark.parametrize("reader", ["Postgres", "MySQL"], indirect=True)
def test_a_missing_program_is_a_failure(reader):
    missing = "".join(f"{name}() {{ return 127; }}; " for name in UNPACKERS)
    assert reader.paste("sh", before=missing).returncode != 0
    assert not reader.has_table()


@pytest.mark.parametrize("reader", ["Postgres"], indirect=True)
def test_postgres_takes_all_parts_in_one_transaction(reader):
    last = reader.files[-1].name
    fail_on_last = "".join(
        f'{name}() {{ case "$*" in *{last}) return 1;; esac; command {name} "$@"; }}; '
        for name in UNPACKERS
    )
    assert reader.paste("sh", before=fail_on_last).returncode != 0
    assert not reader.has_table()
    assert reader.paste("sh").returncode == 0
    assert reader.database.query("SELECT count(DISTINCT xmin::text) FROM words") == [(1,)]
