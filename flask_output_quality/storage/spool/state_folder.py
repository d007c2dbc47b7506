"""The folder in which a host's workers keep what must be at hand while the database is down."""

import json
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from flask_output_quality._util.shield import log
from flask_output_quality.errors import SettingError
from flask_output_quality.settings.live import Stored

_REMEDY = "set OUTPUT_QUALITY_STATE_DIR to a writable folder on a local disk"


class StateFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).absolute()
        self.key_file = self.path / "audit.key"
        self._key: str | None = None
        try:
            self.restore()
            tempfile.TemporaryFile(dir=self.path).close()
        except OSError as error:
            problem = f"cannot write to {self.path} ({error.strerror}): {_REMEDY}"
            # A disk fills up or turns read-only at any time, and must not keep a worker from
            # starting. A file in the way is a mistake in the setting.
            if isinstance(error, NotADirectoryError | FileExistsError):
                raise SettingError(problem) from None
            log.error("Audit entries are at risk, since we %s.", problem)

    @property
    def embedded_database(self) -> Path:
        return self.path / "audit.sqlite3"

    def spool(self, database_identity: str) -> Path:
        return self.path / f"spool-{database_identity}.sqlite3"

    def receipts(self, database_identity: str) -> Path:
        return self.path / f"receipts-{database_identity}.db"

    def restore(self) -> None:
        """Makes the folder, and puts our key back, if they are missing. Raises `OSError`."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._key and not self.key_file.exists():
            self._save_key(self._key)

    def key(self, make: bool) -> str | None:
        """The key in the folder. With `make`, there always is one, if only in memory for now."""
        new = secrets.token_urlsafe(32) if make else None
        with suppress(OSError):
            if new and not self.key_file.exists():
                self._save_key(new)
            self._key = self.key_file.read_text(errors="replace").strip()
        self._key = self._key or new
        return self._key

    def saved_settings(self, database_identity: str = "*") -> Stored:
        with suppress(OSError, ValueError, TypeError, AttributeError):
            for path in self.path.glob(f"settings-{database_identity}.json"):
                saved = json.loads(path.read_bytes())
                return {org_id: dict(values) for org_id, values in saved.items()}
        return {}

    def save_settings(self, database_identity: str, stored: Stored) -> None:
        self.save(f"settings-{database_identity}.json", json.dumps(stored))

    def save(self, name: str, text: str) -> None:
        """No reader sees half a file, and on a full disk the earlier copy stays."""
        draft = self.path / f"draft-{secrets.token_hex(8)}"
        try:
            draft.write_text(text)
            draft.replace(self.path / name)
        except OSError:
            with suppress(OSError):
                draft.unlink()

    def _save_key(self, key: str) -> None:
        """Of workers that start together, the first wins, and none sees a half-written file."""
        with tempfile.NamedTemporaryFile("w", dir=self.path) as draft, suppress(FileExistsError):
            draft.write(key)
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, self.key_file)
