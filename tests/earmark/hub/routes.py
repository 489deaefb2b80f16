"""The Hub's routes and limits, as the client's source and the Hub's manual describe them."""

import base64
import json
import re
import time
from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import PurePosixPath
from urllib.parse import parse_qs, urlencode

import yaml

from tests.earmark.hub.messages import RefusedError, Reply
from tests.earmark.hub.store import Blob, Dataset, goes_to_lfs

ACCOUNT = "maintainer"
WRITE_TOKEN, READ_TOKEN, NARROW_TOKEN = "hf_loopbackWrite", "hf_loopbackRead", "hf_loopbackNarrow"
_ROLES = {WRITE_TOKEN: "write", READ_TOKEN: "read", NARROW_TOKEN: "fineGrained"}
_DATE = "2020-01-01T00:00:00.000Z"
_REPO = r"(?P<repo>[^/]+/[^/]+)"
_API, _REVISION, _NUMBER = f"/api/datasets/{_REPO}", "(?P<revision>[^/]+)", r"(?P<number>\d+)"
_PATTERNS = {
    "whoami": "GET /api/whoami-v2",
    "create": "POST /api/repos/create",
    "card": "POST /api/validate-yaml",
    "info": f"GET {_API}(/revision/{_REVISION})?",
    "refs": f"GET {_API}/refs",
    "tree": f"GET {_API}/tree/{_REVISION}(/(?P<folder>.*))?",
    "paths": f"POST {_API}/paths-info/{_REVISION}",
    "preupload": f"POST {_API}/preupload/{_REVISION}",
    "batch": rf"POST /datasets/{_REPO}\.git/info/lfs/objects/batch",
    "put": f"PUT /storage/{_REPO}/(?P<oid>.+)",
    "commit": f"POST {_API}/commit/{_REVISION}",
    "tag": f"POST {_API}/tag/{_REVISION}",
    "discussions": f"GET {_API}/discussions",
    "discuss": f"POST {_API}/discussions",
    "details": f"GET {_API}/discussions/{_NUMBER}",
    "status": f"POST {_API}/discussions/{_NUMBER}/status",
    "merge": f"POST {_API}/discussions/{_NUMBER}/merge",
    "resolve": f"(GET|HEAD) /datasets/{_REPO}/resolve/{_REVISION}/(?P<file>.+)",
}
PATTERNS = {route: re.compile(pattern) for route, pattern in _PATTERNS.items()}


@dataclass
class Limits:
    entries_a_folder: int = 10_000
    lfs_files_a_commit: int = 25_000
    inline_bytes_a_commit: int = 1_000_000_000
    calls_in_5_minutes: int = 1_000
    commits_an_hour: int = 128
    entries_a_page: int = 1_000


class Routes:
    def __init__(self, url):
        self.url = url
        self.limits = Limits()
        self.reset()

    def reset(self):
        self.datasets = {}
        self.received = []
        """The content of each file that was stored, as often as it was."""
        self.skipped_s = 0.0
        """Added to the clock, by clients that only pretend to sleep."""
        self._spent = {"api": [], "commits": []}

    def answer(self, call):
        try:
            if call.path.startswith("/api/"):
                self._spend("api", self.limits.calls_in_5_minutes, 300)
            if call.route != "put":  # its address is the permission
                self._admit(call)
            result = getattr(self, call.route)(call)
        except RefusedError as refusal:
            return refusal.reply
        return result if isinstance(result, Reply) else Reply(result)

    def whoami(self, call):
        return {"name": ACCOUNT, "auth": {"accessToken": {"role": _ROLES[call.token]}}}

    def create(self, call):
        asked = call.json()
        name = f"{asked['organization']}/{asked['name']}"
        status = 409 if name in self.datasets else 200
        self.datasets.setdefault(name, Dataset(private=asked.get("visibility") == "private"))
        return Reply({"url": f"{self.url}/datasets/{name}"}, status)

    def card(self, call):
        content = call.json()["content"]
        try:
            yaml.safe_load(content.partition("\n---\n")[0] if content.startswith("---") else "")
        except yaml.YAMLError:
            return Reply({"errors": [{"message": "the header is not YAML"}]}, 400)
        return {}

    def info(self, call):
        dataset, commit = self._at(call)
        return {"id": call.parts["repo"], "sha": commit, "private": dataset.private}

    def refs(self, call):
        dataset, main = self._at(call)
        tags = [
            {"name": name, "ref": f"refs/tags/{name}", "targetCommit": commit}
            for name, commit in dataset.tags.items()
        ]
        branch = {"name": "main", "ref": "refs/heads/main", "targetCommit": main}
        return {"branches": [branch], "converts": [], "tags": tags}

    def tree(self, call):
        dataset, commit = self._at(call)
        tree, folder = dataset.trees[commit], call.parts.get("folder", "").strip("/")
        prefix, deep = f"{folder}/" if folder else "", call.query.get("recursive") == "true"
        paths = [path for path in sorted(_with_folders(tree)) if path.startswith(prefix)]
        if not paths:
            raise RefusedError(404, "no such folder", "EntryNotFound")
        paths = [path for path in paths if deep or "/" not in path.removeprefix(prefix)]
        first = int(call.query.get("cursor", 0))
        end = first + self.limits.entries_a_page
        link = f'<{self.url}{call.path}?{urlencode(call.query | {"cursor": end})}>; rel="next"'
        headers = {"Link": link} if end < len(paths) else {}
        return Reply([_entry(path, tree) for path in paths[first:end]], headers=headers)

    def paths(self, call):
        dataset, commit = self._at(call)
        tree, asked = dataset.trees[commit], parse_qs(call.body.decode())["paths"]
        return [_entry(path, tree) for path in asked if path in _with_folders(tree)]

    def preupload(self, call):
        dataset, commit = self._at(call)
        tree, asked = dataset.trees[commit], call.json()
        stored = tree[".gitignore"].content.decode() if ".gitignore" in tree else ""
        ignored = asked.get("gitIgnore", stored).split()

        def verdict(path, size):
            blob = tree.get(path)
            return {
                "path": path,
                "uploadMode": "lfs" if goes_to_lfs(path, size) else "regular",
                "shouldIgnore": any(fnmatch(PurePosixPath(path).name, rule) for rule in ignored),
                "oid": blob and (blob.sha256 or blob.git_id),
            }

        return {"files": [verdict(file["path"], file["size"]) for file in asked["files"]]}

    def batch(self, call):
        dataset, _ = self._at(call)
        objects = {asked["oid"]: asked for asked in call.json()["objects"]}
        for oid in objects.keys() - dataset.lfs.keys():
            href = f"{self.url}/storage/{call.parts['repo']}/{oid}"
            objects[oid]["actions"] = {"upload": {"href": href}}
        return {"transfer": "basic", "objects": list(objects.values())}

    def put(self, call):
        """It trusts the digest in the address, so only the sender can keep wrong bytes out."""
        blob, oid = Blob.of(call.body, lfs=True), call.parts["oid"]
        self.datasets[call.parts["repo"]].lfs[oid] = Blob(blob.content, blob.git_id, oid)
        self.received.append(call.body)

    def commit(self, call):
        dataset, head = self._at(call)
        header, *lines = map(json.loads, call.body.splitlines())
        if header["value"].get("parentCommit", head) != head:
            raise RefusedError(412, "A commit has happened since")
        tree, inline = dict(dataset.trees[head]), []
        for line in lines:
            value, path = line["value"], line["value"]["path"]
            if line["key"] == "file":
                inline.append(base64.b64decode(value["content"]))
                tree[path] = Blob.of(inline[-1], lfs=False)
            elif line["key"] == "lfsFile" and value["oid"] in dataset.lfs:
                tree[path] = dataset.lfs[value["oid"]]
            elif line["key"] != "deletedFile" or not tree.pop(path, None):
                raise RefusedError(404, f"{line['key']}: no such file", "EntryNotFound")
        folders = Counter(path.rpartition("/")[0] for path in _with_folders(tree))
        if (
            sum(line["key"] == "lfsFile" for line in lines) > self.limits.lfs_files_a_commit
            or sum(map(len, inline)) > self.limits.inline_bytes_a_commit
            or max(folders.values()) > self.limits.entries_a_folder
        ):
            raise RefusedError(413, "the commit is over a limit")
        self._spend("commits", self.limits.commits_an_hour, 3600)
        self.received += inline
        new = dataset.advance(call.parts["revision"], tree)
        url = f"{self.url}/datasets/{call.parts['repo']}/commit/{new}"
        return {"commitOid": new, "commitUrl": url}

    def tag(self, call):
        dataset, commit = self._at(call)
        if call.json()["tag"] in dataset.tags:
            raise RefusedError(409, "Tag reference exists already")
        dataset.tags[call.json()["tag"]] = commit

    def discussions(self, call):
        found = [
            self._discussion(call, number)
            for number, request in self._at(call)[0].pull_requests.items()
            if call.query.get("author", request.author) == request.author
        ]
        return {"discussions": found, "count": len(found), "start": 0}

    def discuss(self, call):
        return {"num": self._at(call)[0].open_pull_request(call.json()["title"], ACCOUNT)}

    def details(self, call):
        more = {"changes": {"base": "refs/heads/main"}, "filesWithConflicts": [], "events": []}
        return self._discussion(call, int(call.parts["number"])) | more

    def status(self, call):
        self._at(call)[0].pull_requests[int(call.parts["number"])].status = call.json()["status"]
        event = {"id": "1", "type": "status-change", "createdAt": _DATE, "data": call.json()}
        return {"newStatus": event}

    def merge(self, call):
        dataset, number = self._at(call)[0], int(call.parts["number"])
        if dataset.pull_requests[number].status != "open" or not dataset.merge(number):
            raise RefusedError(400, "the pull request is not open, or has conflicts")

    def resolve(self, call):
        dataset, commit = self._at(call)
        headers = {"X-Repo-Commit": commit}
        if not (blob := dataset.trees[commit].get(call.parts["file"])):
            raise RefusedError(404, "Entry not found", "EntryNotFound", **headers)
        return Reply(blob.content, headers=headers | {"ETag": f'"{blob.sha256 or blob.git_id}"'})

    def _admit(self, call):
        needs_token = call.writes or call.route == "whoami"
        if call.token not in _ROLES and (call.token or needs_token):
            raise RefusedError(401, "Invalid credentials in Authorization header")
        if call.writes and call.token != WRITE_TOKEN:
            raise RefusedError(403, "You don't have the rights to write here")

    def _at(self, call):
        dataset = self.datasets.get(call.parts["repo"])
        if not dataset or (dataset.private and not call.token):
            raise RefusedError(404 if call.token else 401, "Repository not found", "RepoNotFound")
        if not (commit := dataset.resolve(call.parts.get("revision", "main"))):
            raise RefusedError(404, "Invalid rev id", "RevisionNotFound")
        return dataset, commit

    def _discussion(self, call, number):
        request = self._at(call)[0].pull_requests[number]
        return {
            "num": number,
            "title": request.title,
            "status": request.status,
            "author": {"name": request.author},
            "createdAt": _DATE,
            "isPullRequest": True,
            "repo": {"name": call.parts["repo"], "type": "dataset"},
        }

    def _spend(self, quota, limit, window_s):
        now = time.monotonic() + self.skipped_s
        spent = self._spent[quota] = [at for at in self._spent[quota] if at > now - window_s]
        if len(spent) >= limit:
            left = f'"{quota}";r=0;t={int(spent[0] + window_s - now)}'
            raise RefusedError(429, f"over the limit on {quota}", RateLimit=left)
        spent.append(now)


def _with_folders(tree):
    found = set(tree)
    for path in tree:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return found


def _entry(path, tree):
    if not (blob := tree.get(path)):
        return {"type": "directory", "path": path, "oid": "0" * 40, "size": 0}
    size = len(blob.content)
    lfs = {"lfs": {"oid": blob.sha256, "size": size, "pointerSize": 130}} if blob.sha256 else {}
    return {"type": "file", "path": path, "oid": blob.git_id, "size": size} | lfs
