"""What the loopback Hub remembers: commits, refs, pull requests and stored content."""

import hashlib
from dataclasses import dataclass, field

LFS_SUFFIXES = (".wav", ".flac", ".parquet", ".png", ".jpg", ".npy", ".bin")
LFS_FROM_BYTES = 10_000_000


@dataclass(frozen=True)
class Blob:
    content: bytes = field(repr=False)
    git_id: str
    sha256: str | None
    """Set for a file in LFS."""

    @classmethod
    def of(cls, content, *, lfs):
        sha256 = hashlib.sha256(content).hexdigest() if lfs else None
        in_git = pointer(sha256, len(content)) if lfs else content
        return cls(content, hashlib.sha1(b"blob %d\0" % len(in_git) + in_git).hexdigest(), sha256)


def pointer(sha256, size):
    lines = ["version https://git-lfs.github.com/spec/v1", f"oid sha256:{sha256}", f"size {size}"]
    return "".join(f"{line}\n" for line in lines).encode()


def goes_to_lfs(path, size):
    return path.endswith(LFS_SUFFIXES) or size >= LFS_FROM_BYTES


@dataclass
class PullRequest:
    title: str
    author: str
    base: str
    status: str = "draft"


class Dataset:
    def __init__(self, *, private=True):
        self.private = private
        self.trees = {}
        self.refs = {}
        self.tags = {}
        self.pull_requests = {}
        self.lfs = {}
        self.history = []
        """Every commit at which main has been."""
        self.advance("main", {".gitattributes": Blob.of(b"*.wav filter=lfs\n", lfs=False)})

    def resolve(self, revision):
        known = revision if revision in self.trees else None
        return self.refs.get(revision) or self.tags.get(revision) or known

    def tree(self, revision="main"):
        return self.trees[self.resolve(revision)]

    def advance(self, ref, tree):
        commit = hashlib.sha1(b"commit %d" % len(self.trees)).hexdigest()
        self.trees[commit] = tree
        self.refs[ref] = commit
        if ref == "main":
            self.history.append(commit)
        return commit

    def files(self, revision="main"):
        """Return each file's content, but for the Hub's own .gitattributes."""
        tree = self.tree(revision)
        return {path: blob.content for path, blob in tree.items() if path != ".gitattributes"}

    def push(self, files, ref="main"):
        """Commit as someone else would. A content of None deletes the file."""
        tree = dict(self.tree(ref))
        for path, content in files.items():
            if content is None:
                del tree[path]
            else:
                tree[path] = blob = Blob.of(content, lfs=goes_to_lfs(path, len(content)))
                if blob.sha256:
                    self.lfs[blob.sha256] = blob
        return self.advance(ref, tree)

    def open_pull_request(self, title, author):
        number = len(self.pull_requests) + 1
        self.pull_requests[number] = PullRequest(title, author, self.refs["main"])
        self.refs[f"refs/pr/{number}"] = self.refs["main"]
        return number

    def merge(self, number):
        """Merge as git does: a main that has moved is no obstacle unless a file conflicts."""
        request = self.pull_requests[number]
        base, theirs = self.trees[request.base], self.tree(f"refs/pr/{number}")
        merged = dict(self.tree())
        for path in {*base, *theirs}:
            if base.get(path) != theirs.get(path):
                if merged.get(path) not in (base.get(path), theirs.get(path)):
                    return False
                merged[path] = theirs.get(path)
        self.advance("main", {path: blob for path, blob in merged.items() if blob})
        request.status = "merged"
        return True
