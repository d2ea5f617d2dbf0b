"""A throwaway MediaWiki, run from the command line: the judge of what an XML dump means.

    with MediaWiki() as wiki:
        wiki.import_xml(Path("pages.xml.bz2"))
        xml = wiki.dump()

It keeps its pages in SQLite, or in an empty MariaDB database that it is given. An import gives
pages and revisions new ids, so compare them by title, time and hash. It also puts `imported>`
before the name of a user who has no account here.
"""

import secrets
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from harness import programs
from harness.compression import plain_bytes
from harness.databases import HOST, USER, MariaDBDatabase

# Where .ci/run unpacks Debian's package, and where apt installs it.
_INSTALLATIONS = (Path("/opt/mediawiki/usr/share/mediawiki"), Path("/usr/share/mediawiki"))

# These are PHP's ways to make a web request. The database drivers use none of them.
_NO_NETWORK = (
    "-dallow_url_fopen=0",
    "-ddisable_functions=curl_exec,curl_multi_exec,fsockopen,pfsockopen,stream_socket_client,mail",
)

# Debian's defaults would write to /var, and look for extensions there. A revision may have one
# further slot, `extra`, which holds JSON.
_SETTINGS = """
$wgPingback = $wgUseInstantCommons = $wgEnableEmail = false;
$wgCacheDirectory = __DIR__ . '/cache';
$wgUploadDirectory = __DIR__ . '/images';
$wgTmpDirectory = __DIR__;
$wgDBerrorLog = false;
$wgDebugLogGroups = [];
$wgExtensionDirectory = "$IP/extensions-core";
$wgShowExceptionDetails = true;
$wgHooks['MediaWikiServices'][] = function ($services) {
    $services->addServiceManipulator('SlotRoleRegistry', function ($roles) {
        $roles->defineRoleWithModel('extra', 'json');
    });
};
"""


def find_installation() -> Path:
    """The folder of MediaWiki's code. Raises MissingProgramError if it or PHP is missing."""
    programs.require("php")
    for folder in _INSTALLATIONS:
        if (folder / "maintenance").is_dir():
            return folder
    raise programs.MissingProgramError("MediaWiki is not installed (on Debian, .ci/run gets it)")


class MediaWiki:
    """A wiki that lasts as long as the `with` block. It starts with no pages and no log items.

    `extensions` names some that come with MediaWiki, such as Cite. `settings` is PHP for the end
    of LocalSettings.php.
    """

    folder: Path

    def __init__(
        self,
        database: MariaDBDatabase | None = None,
        *,
        language: str = "en",
        extensions: Sequence[str] = (),
        settings: str = "",
    ) -> None:
        self.database = database
        self._language = language
        loads = "".join(f"wfLoadExtension('{name}');\n" for name in extensions)
        self._settings = _SETTINGS + loads + settings

    def __enter__(self) -> Self:
        self._code = find_installation()
        with ExitStack() as cleanup:
            self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="wiki-")))
            self._install()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def run(self, script: str, *arguments: str, stdin: bytes = b"") -> bytes:
        """Run a maintenance script, such as refreshLinks.php, and return its standard output."""
        return self._php(script, f"--conf={self._local_settings}", *arguments, stdin=stdin)

    def import_xml(self, xml: bytes | Path, *options: str, updates: bool = False) -> None:
        """Import a dump, compressed or not. `updates` also fills the link tables, which is slow."""
        skipping = () if updates else ("--no-updates",)
        self.run("importDump.php", *skipping, *options, stdin=plain_bytes(xml))

    def dump(self, *options: str) -> bytes:
        """Every revision of every page, in schema 0.11 unless `options` choose another."""
        return self.run("dumpBackup.php", "--quiet", "--full", *options)

    def dump_stubs(self, *options: str) -> bytes:
        """Every revision, without its text."""
        return self.dump("--stub", *options)

    def dump_logs(self, *options: str) -> bytes:
        """Every log item."""
        return self.run("dumpBackup.php", "--quiet", "--logs", *options)

    def reset(self) -> None:
        """Make it as empty as it began, which is quicker than making another."""
        if self.database:
            self.database.restore(self._empty_dump)
        else:
            shutil.rmtree(self.folder / "data")
            shutil.copytree(self.folder / "empty", self.folder / "data")

    @property
    def _local_settings(self) -> Path:
        return self.folder / "LocalSettings.php"

    def _php(self, script: str, *arguments: str, stdin: bytes = b"") -> bytes:
        path = self._code / "maintenance" / script
        # Warnings must stay out of the XML on standard output.
        options = (*_NO_NETWORK, "-ddisplay_errors=stderr")
        return programs.run("php", *options, str(path), *arguments, stdin=stdin, cwd=self.folder)

    def _install(self) -> None:
        self._php(
            "install.php",
            *self._database_options(),
            f"--confpath={self.folder}",
            f"--lang={self._language}",
            "--server=http://localhost",
            "--scriptpath=/w",
            "--skins=Vector",
            f"--pass={secrets.token_hex(8)}",
            "Wiki",
            "Admin",
        )
        with self._local_settings.open("a") as settings:
            settings.write(self._settings)
        self._remove_main_page()
        if self.database:
            self._empty_dump = self.database.dump()
        else:
            shutil.copytree(self.folder / "data", self.folder / "empty")

    def _database_options(self) -> list[str]:
        if not self.database:
            return ["--dbtype=sqlite", "--dbname=testwiki", f"--dbpath={self.folder / 'data'}"]
        return [
            "--dbtype=mysql",
            f"--dbserver={HOST}:{self.database.port}",
            f"--dbname={self.database.name}",
            f"--dbuser={USER}",
            f"--dbpass={self.database.password}",
        ]

    def _remove_main_page(self) -> None:
        tables = ("page", "revision", "slots", "content", "text", "logging", "recentchanges", "job")
        script = self.folder / "remove_main_page.sql"
        script.write_text("".join(f"DELETE FROM {table};\n" for table in tables))
        self.run("sql.php", str(script))
