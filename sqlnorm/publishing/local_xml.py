"""Finds the XML dumps in a folder that a site is published from, and tells which are whole."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from sqlnorm.mirror.layout import STATUS, RunLayout
from sqlnorm.mirror.status import RemoteRun
from sqlnorm.mirror.xml_dumps import EXPORT_CHECKSUMS, XML_DUMPS, exports_among
from sqlnorm.mirror.xml_names import XmlName, copy_rank, missing_parts, place_of


class LocalXmlDumps:
    """The XML dumps among some files. One dump may be there in several copies."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.notes: list[str] = []
        by_copy: defaultdict[tuple[RunLayout, str, Path, str, bool], list[Path]] = defaultdict(list)
        for path in paths:
            name = XmlName.parse(path.name)
            if not name or not name.date:
                continue
            kind = name.kind or _export_above(path)
            if kind is None:
                self.notes.append(
                    f"{path} may be from either Content File Export. Put it below a folder called "
                    "mediawiki_content_current or mediawiki_content_history"
                )
            elif kind in XML_DUMPS:
                run = RunLayout(name.wiki, name.date)
                by_copy[run, kind, path.parent, name.packing, name.is_part].append(path)
        # The files of each copy in page order, by run and dump.
        self.copies: defaultdict[tuple[RunLayout, str], list[list[Path]]] = defaultdict(list)
        for (run, kind, *_), files in by_copy.items():
            self.copies[run, kind].append(sorted(files, key=lambda path: place_of(path.name)))

    def whole_copies(self, run: RunLayout, kind: str) -> list[list[Path]]:
        """The copies of a dump that lack no part, the best first. If none does, a note says why."""
        copies = self.copies[run, kind]
        problems = [_why_incomplete(run, kind, files) for files in copies]
        whole = [files for files, problem in zip(copies, problems, strict=True) if not problem]
        note = f"{run.stem(kind)} in {copies[0][0].parent} is incomplete: {problems[0]}"
        if not whole and note not in self.notes:
            self.notes.append(note)
        return sorted(whole, key=lambda files: copy_rank([path.name for path in files]))


def _export_above(path: Path) -> str | None:
    """The export whose folder a file is in, as on Wikimedia's site."""
    by_folder = {dump.export_folder: dump.name for dump in exports_among(XML_DUMPS)}
    return next((by_folder[each.name] for each in path.parents if each.name in by_folder), None)


def _why_incomplete(run: RunLayout, kind: str, files: Sequence[Path]) -> str | None:
    names = [name for path in files if (name := XmlName.parse(path.name))]
    if not names[0].is_part:
        return None
    if missing := missing_parts(files):
        return f"{missing[0]} is missing"
    if not names[0].kind and not files[0].with_name(EXPORT_CHECKSUMS).is_file():
        return f"{EXPORT_CHECKSUMS} is missing, which an export gets once it is complete"
    numbers = {name.number for name in names if name.number}
    if skipped := set(range(1, len(numbers) + 1)) - numbers:
        return f"part {min(skipped)} is missing"
    status = files[0].with_name(STATUS)
    if names[0].number and status.is_file():
        listed = RemoteRun(run.wiki, run.date)
        listed.add_status(status.read_bytes(), str(status))
        copies = [[file.name for file in copy] for copy in listed.xml_copies.get(kind, [])]
        if [path.name for path in files] not in copies:
            return f"these are not the parts of a job that {STATUS} lists as done"
    return None
