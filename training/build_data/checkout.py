"""Reads a source's files as they are at one commit."""

import csv
import io
import json
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from training.build_data.rows import Row


class GitError(Exception):
    """Git could not give a file."""


class Checkout(NamedTuple):
    """Files come from git's objects, so the branch, local edits and line endings cannot matter."""

    folder: Path
    commit: str

    def _git(self, *arguments: str) -> bytes:
        result = subprocess.run(["git", "-C", self.folder, *arguments], capture_output=True)
        if result.returncode:
            raise GitError(f"{self.folder}: {result.stderr.decode(errors='replace').strip()}")
        return result.stdout

    def exists(self) -> bool:
        try:
            self._git("cat-file", "-e", self.commit)
        except GitError:
            return False
        return True

    def paths(self, folder: str, suffix: str) -> list[str]:
        listing = self._git("ls-tree", "-r", "-z", "--name-only", self.commit, folder)
        return [path for path in listing.decode().split("\0") if path.endswith(suffix)]

    def read(self, path: str) -> bytes:
        return self._git("cat-file", "blob", f"{self.commit}:{path}")

    def read_json(self, path: str) -> Any:
        return json.loads(self.read(path))

    def read_json_lines(self, path: str) -> list[Row]:
        return [json.loads(line) for line in self.read(path).splitlines() if line.strip()]

    def read_csv(self, path: str, **dialect: Any) -> list[Row]:
        return parse_csv(self.read(path), **dialect)


def parse_csv(content: bytes, **dialect: Any) -> list[Row]:
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""), **dialect))
