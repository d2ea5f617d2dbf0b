"""Takes the README's pictures from real runs on the fixtures. It needs Chromium."""

import io
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

import sqlnorm
from harness.browser import chromium
from harness.paths import FIXTURES, ROOT
from harness.terminal import after_the_bars, run_on_terminal

COLUMNS = 72
COMMANDS = [
    "sqlnorm show fixtures/shop.sql.gz",
    'sqlnorm query "SELECT status, count(*) AS orders FROM orders\n'
    '    GROUP BY 1 ORDER BY 2 DESC, 1" fixtures/shop.sql.gz',
]
SCREEN = """\
<meta charset="utf-8">
<pre style="display: inline-block; margin: 0; padding: 16px; border-radius: 8px; width: 72ch;
  font: 14px/1.35 monospace; color: {foreground}; background: {background}">{code}</pre>
"""


def picture_terminal(page: Page, folder: Path) -> None:
    """Write docs/terminal.png."""
    console = Console(file=io.StringIO(), record=True, width=COLUMNS)
    variables = {
        "PATH": str(Path(sys.executable).parent),
        "SQLNORM_CACHE_DIR": str(folder / "cache"),
    }
    for command in COMMANDS:
        sent = run_on_terminal(["/bin/bash", "-c", command], folder, COLUMNS, variables)
        console.print(Text.assemble(("$ ", "green"), command))
        console.print(Text.from_ansi(after_the_bars(sent).rstrip() + "\n"))
    html = console.export_html(theme=MONOKAI, inline_styles=True, code_format=SCREEN)
    page.set_content(html)
    page.locator("pre").screenshot(path=ROOT / "docs/terminal.png", omit_background=True)


def picture_site(page: Page, folder: Path) -> None:
    """Write docs/site.png."""
    sqlnorm.publish(FIXTURES, output=folder / "site", date="20261201")
    page.goto((folder / "site/examplewiki/20261201/index.html").as_uri())
    page.screenshot(path=ROOT / "docs/site.png")


if __name__ == "__main__":
    with TemporaryDirectory() as name, chromium() as browser:
        (Path(name) / "fixtures").symlink_to(FIXTURES)
        tab = browser.new_page(viewport={"width": 940, "height": 600}, device_scale_factor=1.5)
        picture_terminal(tab, Path(name))
        picture_site(tab, Path(name))
