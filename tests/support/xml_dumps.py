"""Small XML dumps to test with, and a reading of a dump that shares no code with the product."""

import hashlib
import tempfile
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import numpy as np
import pyarrow.parquet as pq

import sqlnorm

NAMESPACES = {-1: "Special", 0: "", 1: "Talk", 2: "User", 3: "User talk", 6: "File"}
TIME = "2020-01-02T03:04:05Z"
AUTHOR = "<contributor><username>Ann</username><id>7</id></contributor>"


def sha1(text):
    number = int(hashlib.sha1(text.encode()).hexdigest(), 16)
    return np.base_repr(number, 36).lower().zfill(31)


def revision(revision_id, text="Text", *, time=TIME, author=AUTHOR, more="", text_element=None):
    if text_element is None:
        size = len(text.encode())
        text_element = (
            f'<text bytes="{size}" xml:space="preserve">{escape(text)}</text>\n'
            f"      <sha1>{sha1(text)}</sha1>"
        )
    return (
        f"    <revision>\n      <id>{revision_id}</id>\n      <timestamp>{time}</timestamp>\n"
        f"      {author}{more}\n      {text_element}\n    </revision>\n"
    )


def page(page_id, title, *revisions, namespace=0, more=""):
    ns = "" if namespace is None else f"    <ns>{namespace}</ns>\n"
    head = f"  <page>\n    <title>{escape(title)}</title>\n{ns}    <id>{page_id}</id>{more}\n"
    return f"{head}{''.join(revisions)}  </page>\n"


def document(*pages, wiki="testwiki", namespaces=NAMESPACES):
    listed = "".join(
        f'<namespace key="{key}" case="first-letter">{name}</namespace>'
        for key, name in namespaces.items()
    )
    return (
        '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">\n'
        f"  <siteinfo>\n    <sitename>Test</sitename>\n    <dbname>{wiki}</dbname>\n"
        "    <base>https://wiki.example/wiki/Main_Page</base>\n    <case>first-letter</case>\n"
        f"    <namespaces>{listed}</namespaces>\n  </siteinfo>\n{''.join(pages)}</mediawiki>\n"
    )


def convert_xml(xml, **options):
    """The rows of each table as dictionaries, and the report."""
    with tempfile.TemporaryDirectory() as folder:
        source = xml
        if not isinstance(xml, Path):
            source = Path(folder, "dump.xml")
            source.write_bytes(xml.encode() if isinstance(xml, str) else xml)
        report = sqlnorm.convert(source, output=Path(folder, "out"), to="parquet", **options)
        tables = {
            table.name: pq.read_table(table.files[0].path).to_pylist() for table in report.tables
        }
    return tables, report


def parsed_by_expat(xml):
    """The rows of revisions, revision_slots and log_items, by the standard library's parser."""
    tables = {"revisions": [], "revision_slots": [], "log_items": []}
    root = ElementTree.fromstring(xml)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    namespaces = {each.text: int(each.get("key")) for each in root.iter("namespace") if each.text}
    for page_element in root.iter("page"):
        head = _page_values(page_element, namespaces)
        for number, element in enumerate(page_element.iter("revision")):
            row = head | _revision_values(element)
            if number == 0 and page_element.findtext("sha1"):
                row["revision_sha1"] = row["revision_text_sha1"] = page_element.findtext("sha1")
            tables["revisions"].append(row)
            key = {"page_id": row["page_id"], "revision_id": row["revision_id"]}
            for slot in element.iter("content"):
                role = {"slot_role": slot.findtext("role")}
                tables["revision_slots"].append(key | role | _slot_values(slot, "slot"))
    tables["log_items"] = [_log_values(element, namespaces) for element in root.iter("logitem")]
    for rows in tables.values():
        rows.sort(key=lambda row: [row.get(name) for name in _KEY_COLUMNS if name in row])
    return {name: rows for name, rows in tables.items() if rows}


_KEY_COLUMNS = ("page_id", "revision_id", "slot_role", "log_id")


def _number(text):
    return int(text) if text else None


def _split(title, namespaces):
    prefix, colon, rest = title.partition(":")
    if colon and prefix in namespaces:
        return namespaces[prefix], rest.replace(" ", "_")
    return 0, title.replace(" ", "_")


def _page_values(element, namespaces):
    namespace, title = _split(element.findtext("title"), namespaces)
    if element.findtext("ns") and int(element.findtext("ns")) != namespace:  # It is not listed.
        namespace = int(element.findtext("ns"))
        title = element.findtext("title").partition(":")[2].replace(" ", "_")
    redirect = element.find("redirect")
    return {
        "page_id": int(element.findtext("id")),
        "page_namespace": namespace,
        "page_title": title,
        "page_full_title": element.findtext("title"),
        "page_redirect_title": None if redirect is None else redirect.get("title", ""),
        "page_restrictions": element.findtext("restrictions"),
    }


def _author_values(element, prefix):
    user_is_visible = element.find("contributor[@deleted]") is None
    comment_is_visible = element.find("comment[@deleted]") is None
    name = element.findtext("contributor/username")
    return {
        f"{prefix}_timestamp": datetime.fromisoformat(element.findtext("timestamp")),
        "user_id": _number(element.findtext("contributor/id")),
        "user_text": element.findtext("contributor/ip") if name is None else name,
        f"{prefix}_comment": element.findtext("comment", "") if comment_is_visible else None,
        "user_is_visible": user_is_visible,
        "comment_is_visible": comment_is_visible,
    }


def _slot_values(element, prefix):
    text = element.find("text")
    is_elsewhere = {"deleted", "id", "location"} & set(text.attrib) or _number(text.get("bytes"))
    return {
        f"{prefix}_content_model": element.findtext("model"),
        f"{prefix}_content_format": element.findtext("format"),
        f"{prefix}_text_bytes": _number(text.get("bytes")),
        f"{prefix}_text_sha1": text.get("sha1") or None,
        f"{prefix}_text": text.text or (None if is_elsewhere else ""),
        f"{prefix}_origin": _number(element.findtext("origin")),
        f"{prefix}_text_id": _number(text.get("id")),
        f"{prefix}_text_location": text.get("location"),
        "content_is_visible": text.get("deleted") is None,
    }


def _revision_values(element):
    row = _author_values(element, "revision") | _slot_values(element, "revision")
    row["revision_id"] = int(element.findtext("id"))
    row["revision_parent_id"] = _number(element.findtext("parentid"))
    row["revision_minor_edit"] = element.find("minor") is not None
    row["revision_sha1"] = element.findtext("sha1") or None
    row["revision_further_slots"] = len(element.findall("content"))
    if not row["revision_further_slots"] and not row["revision_text_sha1"]:
        row["revision_text_sha1"] = row["revision_sha1"]
    return row


def _log_values(element, namespaces):
    full_title = element.findtext("logtitle")
    namespace, title = (None, None) if full_title is None else _split(full_title, namespaces)
    return _author_values(element, "log") | {
        "log_id": int(element.findtext("id")),
        "log_type": element.findtext("type"),
        "log_action": element.findtext("action"),
        "log_namespace": namespace,
        "log_title": title,
        "log_full_title": full_title,
        "log_params": element.findtext("params"),
        "action_is_visible": element.find("text[@deleted]") is None,
    }
