"""Changing a run-time setting, for every worker."""

from collections.abc import Callable, Collection, Iterable

from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.errors import SettingError
from flask_output_quality.scoring.checks.names import BUILT_IN_CHECKS
from flask_output_quality.settings.live import EVERYONE, check_key
from flask_output_quality.settings.table import TUNABLES
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.stores import settings_store


def unknown_check(names: Iterable[str], own_checks: Collection[str]) -> str | None:
    """What is wrong with a value of `output_checks_off`, if anything is."""
    known = [*BUILT_IN_CHECKS, *own_checks]
    for name in names:
        if name not in known:
            return f"output_checks_off names {name!r}, but the checks are: {', '.join(known)}"
    return None


class SettingsEditor:
    """`on_change` is called after each change, with the key and the organisation."""

    def __init__(
        self,
        database: Database,
        keys: KeyRing,
        own_checks: Collection[str],
        on_change: Callable[[str, str], None],
    ) -> None:
        self._database = database
        self._keys = keys
        self._own_checks = own_checks
        self._on_change = on_change

    def store(self, key: str, value: object, actor: str, org_id: str = EVERYONE) -> None:
        check_key(key, org_id)
        parsed = TUNABLES[key].kind.parse(key, value)
        if key == "output_checks_off" and (problem := unknown_check(parsed, self._own_checks)):
            raise SettingError(problem)
        self._change(key, parsed, actor, org_id)

    def remove(self, key: str, actor: str, org_id: str = EVERYONE) -> None:
        check_key(key, org_id)
        self._change(key, None, actor, org_id)

    def _change(self, key: str, value: object, actor: str, org_id: str) -> None:
        settings_store.change_setting(self._database, self._keys, key, value, org_id, actor)
        self._on_change(key, org_id)
