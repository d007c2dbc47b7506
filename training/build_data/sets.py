"""Builds one of the sets that sets.toml lists."""

import gzip
import hashlib
import json
import pkgutil
import shlex
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from training.build_data.checkout import Checkout
from training.build_data.rows import is_held_out


class BuildError(Exception):
    """A set cannot be built."""


class PublicSet(NamedTuple):
    sources: Sequence[str]
    converter: str
    checksum: str
    halved: bool = False

    def build(self, checkouts: Path, path: Path) -> int:
        """Writes the set, and returns the number of its rows."""
        convert = pkgutil.resolve_name(f"{__package__}.{self.converter}")
        rows = [
            row
            for row in convert(*self._open_sources(checkouts))
            if not (self.halved and is_held_out(row["group"]))
        ]
        content = "".join(json.dumps(row) + "\n" for row in rows).encode()
        checksum = hashlib.sha256(content).hexdigest()[:16]
        if checksum != self.checksum:
            raise BuildError(
                f"its rows have the checksum {checksum}, but sets.toml expects {self.checksum}. "
                "It was not written, since labels may point at the expected rows."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(content, mtime=0))
        return len(rows)

    def _open_sources(self, checkouts: Path) -> list[Checkout]:
        opened, commands = [], []
        for source in self.sources:
            repository, commit = source.split("@")
            opened.append(checkout := Checkout(checkouts / repository, commit))
            if not checkout.exists():
                folder, url = shlex.quote(str(checkout.folder)), f"https://github.com/{repository}"
                commands.append(
                    f"git init -q {folder} && git -C {folder} fetch --depth 1 {url} {commit}"
                )
        if commands:
            raise BuildError("\n  ".join(["a source is missing. Run:", *commands]))
        return opened


SETS = {
    name: PublicSet(**entry)
    for name, entry in tomllib.loads(Path(__file__).with_suffix(".toml").read_text()).items()
}
