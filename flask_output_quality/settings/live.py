"""The run-time settings in force: stored values laid over the configured ones."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from flask_output_quality.errors import SettingError
from flask_output_quality.scoring.profile import Correction

from .table import ACCEPTED_TEXT, PER_ORGANISATION, THRESHOLDS, TUNABLES, Tunables

#: Organisation (`EVERYONE` for all) to key to value.
Stored = dict[str, dict[str, Any]]
EVERYONE = ""
#: The key under which `learn` stores its result. It is no setting.
CORRECTION = "correction"


class UnknownSetting(SettingError):
    def __init__(self) -> None:
        super().__init__(f"the key must be one of: {', '.join(TUNABLES)}")


def check_key(key: str, org_id: str = EVERYONE) -> None:
    if key not in TUNABLES:
        raise UnknownSetting
    if org_id and key not in PER_ORGANISATION:
        raise SettingError(
            f"{key} applies to everyone; only thresholds and accepted text can be per organisation"
        )


class LiveSettings:
    """Reading `current` costs no query: a background thread calls `adopt`."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self._configured = {key: setting.configured(config) for key, setting in TUNABLES.items()}
        self.adopt({})

    def adopt(self, stored: Stored) -> None:
        """A value that its setting cannot take is passed over, and listed in `damaged`."""
        self.corrections = {
            org_id: correction
            for org_id, values in stored.items()
            if (correction := _correction_in(values))
        }
        stored, self.damaged = _sound_and_damaged(stored)
        configured = {key: value for key, (value, _) in self._configured.items()}
        current = Tunables(**_by_attribute(configured | stored.get(EVERYONE, {})))
        self._by_org = {
            org_id: replace(current, **_by_attribute(values))
            for org_id, values in stored.items()
            if org_id != EVERYONE
        }
        self.stored = stored
        self.own_thresholds = {
            org_id: {key: values[key] for key in values if key in THRESHOLDS}
            for org_id, values in stored.items()
            if org_id != EVERYONE and not THRESHOLDS.isdisjoint(values)
        }
        self.current = current

    def for_org(self, org_id: str | None) -> Tunables:
        return self._by_org.get(org_id or EVERYONE, self.current)

    def orgs_with_own_thresholds(self) -> list[str]:
        return sorted(self.own_thresholds)

    def accepted_text(self, org_id: str) -> tuple[str, ...]:
        """An organisation's own list adds to everyone's."""
        return (*self.current.accepted_text, *self.stored.get(org_id, {}).get(ACCEPTED_TEXT, ()))

    def correction(self, org_id: str) -> Correction | None:
        return self.corrections.get(org_id) or self.corrections.get(EVERYONE)

    def describe(self, key: str, org_id: str = EVERYONE) -> dict[str, Any]:
        check_key(key)
        value, source = self._configured[key]
        if key in self.stored.get(EVERYONE, {}):
            value, source = self.stored[EVERYONE][key], "stored"
        if org_id and key in self.stored.get(org_id, {}):
            value, source = self.stored[org_id][key], "organisation"
        return {"key": key, "value": value, "source": source, "takes": TUNABLES[key].kind.takes}


def _correction_in(values: Mapping[str, Any]) -> Correction | None:
    try:
        stored = values[CORRECTION]
        weights = {name: float(weight) for name, weight in stored["weights"].items()}
        return Correction(str(stored["id"]), str(stored["base"]), weights)
    except (LookupError, TypeError, ValueError, AttributeError):
        return None


def _by_attribute(values: Mapping[str, Any]) -> dict[str, Any]:
    return {TUNABLES[key].attribute: value for key, value in values.items()}


def _sound_and_damaged(stored: Stored) -> tuple[Stored, list[tuple[str, str]]]:
    sound: Stored = {}
    damaged = []
    for org_id, values in stored.items():
        # During a rolling upgrade a newer worker may have stored a key that this one lacks.
        for key in (key for key in values if key in TUNABLES):
            try:
                check_key(key, org_id)
                value = TUNABLES[key].kind.parse(key, values[key])
            except SettingError:
                damaged.append((org_id, key))
            else:
                sound.setdefault(org_id, {})[key] = value
    return sound, damaged
