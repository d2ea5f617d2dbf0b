"""A server on loopback that serves a folder by Wikimedia's rules, and misbehaves on request."""

import hashlib
import json
import mimetypes
import re
import threading
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from sqlnorm.mirror.layout import job_name

MOST_CONNECTIONS = 3


class Imitation(ThreadingHTTPServer):
    """`faults` maps the end of a path to what goes wrong, one entry for each request."""

    def __init__(self, root, prefix=""):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root, self.prefix = root, prefix
        self.url = f"http://127.0.0.1:{self.server_port}{prefix}"
        self.faults = defaultdict(list)
        self.requests = []  # Each a path and its headers.
        self.sent = Counter()  # The bytes of content, by path.
        self.sends_ranges = True
        self.lists_folders = True
        self.is_object_store = False  # If true, folders and missing files get 403.
        self.redirects = {}  # Where to send requests for a path with each ending.
        self.linger = 0  # Seconds for each data file, so that downloads overlap.
        self.busy = self.most_busy = 0
        self.mutex, self.closing = threading.Lock(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # Clients hang up.

    def take_fault(self, path):
        """Remove and return the next fault for a path, if one is left."""
        for ending, faults in self.faults.items():
            if path.endswith(ending) and faults:
                return faults.pop(0)
        return None

    def asked_for(self, ending):
        """The headers of each request for a path with this ending."""
        return [headers for path, headers in self.requests if path.endswith(ending)]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        server = self.server
        with server.mutex:
            server.requests.append((self.path, self.headers))
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
            is_too_many = server.busy > MOST_CONNECTIONS
            fault = server.take_fault(self.path)
        try:
            if re.match(r"$|python", self.headers.get("User-Agent", ""), re.IGNORECASE):
                answer = 403, {}, b""
            elif is_too_many:
                answer = 503, {}, b""
            else:
                answer = self._answer(fault)
        finally:
            with server.mutex:
                server.busy -= 1
        self._send(*answer, fault)

    do_HEAD = do_GET

    def _answer(self, fault):
        server = self.server
        if isinstance(fault, tuple):
            return *fault, b""
        path = server.root / self.path.removeprefix(server.prefix).lstrip("/")
        for ending, server_url in server.redirects.items():
            if self.path.endswith(ending):
                return 302, {"Location": server_url + self.path.removeprefix(server.prefix)}, b""
        if server.is_object_store and not path.is_file():
            return 403, {}, b""
        if path.is_dir() and server.lists_folders:
            if not (path / "index.html").exists():
                links = (f'<a href="{p.name}/">{p.name}/</a>\n' for p in sorted(path.iterdir()))
                return 200, {}, f'<pre><a href="../">../</a>\n{"".join(links)}</pre>'.encode()
            path /= "index.html"
        if not path.is_file() or not self.path.startswith(server.prefix):
            return 404, {}, b""
        body = path.read_bytes()
        if path.suffix == ".gz":
            server.closing.wait(server.linger)
        if fault == "flip":
            body = body[:-1] + bytes([body[-1] ^ 1])
        if fault == "longer":
            body += b"more"
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if not asked or not server.sends_ranges or fault == "ignore range":
            return 200, {"Content-Type": mimetypes.guess_type(path)[0] or "text/plain"}, body
        start = 0 if fault == "wrong range" else int(asked[1])
        last = min(int(asked[2] or len(body)), len(body) - 1)
        if start >= len(body):
            return 416, {}, b""
        return 206, {"Content-Range": f"bytes {start}-{last}/{len(body)}"}, body[start : last + 1]

    def _send(self, status, headers, body, fault):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        sent = {"cut": len(body) // 2, "stall": len(body) // 2, "silence": 0}.get(str(fault))
        if self.command == "GET":
            with self.server.mutex:
                self.server.sent[self.path] += len(body[:sent])
            self.wfile.write(body[:sent])
        if fault in ("stall", "silence"):
            self.server.closing.wait()
        if sent is not None:
            self.close_connection = True


def add_run(root, wiki, date, tables, unfinished=None, namespaces=b"namespaces"):
    """Lay a run out as Wikimedia does. `tables` has each one's bytes; `unfinished`, its status."""
    folder = root / wiki / date
    folder.mkdir(parents=True, exist_ok=True)
    files = {job_name(table): (f"{table}.sql.gz", data) for table, data in tables.items()}
    if namespaces:
        files["namespaces"] = "siteinfo-namespaces.json.gz", namespaces
    jobs = {"xmlstubsdump": {"status": "in-progress", "updated": "", "files": {"stub.xml.gz": {}}}}
    for job, (ending, data) in files.items():
        name = f"{wiki}-{date}-{ending}"
        (folder / name).write_bytes(data)
        facts = {
            algorithm: hashlib.new(algorithm, data).hexdigest() for algorithm in ("md5", "sha1")
        }
        facts |= {"size": len(data), "url": f"/{wiki}/{date}/{name}"}
        jobs[job] = {"status": "done", "updated": "2026-01-01 09:00:00", "files": {name: facts}}
    for table, status in (unfinished or {}).items():
        jobs[job_name(table)] = {"status": status, "updated": ""}
    (folder / "dumpstatus.json").write_text(json.dumps({"jobs": jobs, "version": "0.8"}))
    return folder


def add_job(folder, job, files, status="done"):
    """Add a job to a run. `files` has the bytes of each, by what follows WIKI-DATE- in its name."""
    entries = {}
    for ending, data in files.items():
        name = f"{folder.parent.name}-{folder.name}-{ending}"
        (folder / name).write_bytes(data)
        entries[name] = {"size": len(data), "sha1": hashlib.sha1(data).hexdigest()}
    document = json.loads((folder / "dumpstatus.json").read_text())
    document["jobs"][job] = {"status": status, "files": entries}
    (folder / "dumpstatus.json").write_text(json.dumps(document))


def add_export(root, kind, wiki, day, files, compression="bzip2", is_complete=True):
    """Lay a Content File Export out. `files` has the bytes of each, by what follows its date."""
    folder = root / f"other/mediawiki_content_{kind}/{wiki}/{day}/xml/{compression}"
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for ending, data in files.items():
        (folder / f"{wiki}-{day}-{ending}").write_bytes(data)
        lines.append(f"{hashlib.sha256(data).hexdigest()}  {wiki}-{day}-{ending}\n")
    if is_complete:
        (folder / "SHA256SUMS").write_text("".join(lines))
    return folder
