"""The one table of settings. Each field carries its public name, its kind and its default."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from flask_output_quality.errors import SettingError
from flask_output_quality.scoring.dimensions import DIMENSION_TABLE, DIMENSIONS
from flask_output_quality.scoring.result import PROFILES
from flask_output_quality.scoring.scorer import DEFAULT_PROFILE

from . import kinds
from .kinds import BOOLEAN, Kind, number, one_of, whole_number
from .receivers import RECEIVERS, Receiver, check_receivers

MIB = 1024 * 1024
ACCEPTED_TEXT = "output_accepted_text"
_SHARE = number(0, 1)
_BYTES = whole_number(1, 2**40)
_DAYS = whole_number(1, 36_500)

Table = TypeVar("Table")


def _setting(name: str, kind: Kind, default: Any = None) -> Any:
    return field(default=default, metadata={"name": name, "kind": kind}, repr=False)


def threshold_key(metric: str) -> str:
    return f"quality_alert_threshold_{metric}"


def _with_a_threshold_for_each_score(table: type[Table]) -> type[Table]:
    for dimension in DIMENSION_TABLE:
        setting = _setting(threshold_key(dimension.name), _SHARE, dimension.default_threshold)
        setattr(table, dimension.name, setting)
        table.__annotations__[dimension.name] = float
    return table


@dataclass(frozen=True)
@_with_a_threshold_for_each_score
class Tunables:
    """The settings that an admin may change while the app runs."""

    enabled: bool = _setting("output_scoring_enabled", BOOLEAN, False)
    timeout_ms: int = _setting("output_scoring_timeout_ms", whole_number(1, 600_000), 500)
    mode: str = _setting("output_scoring_mode", one_of("sync", "background"), "sync")
    sample_rate: float = _setting("output_scoring_sample_rate", _SHARE, 1.0)
    profile: str = _setting("output_scoring_profile", one_of(*PROFILES), DEFAULT_PROFILE)
    alert_on_single_response: bool = _setting("quality_alert_on_single_response", BOOLEAN, True)
    alert_on_regression: bool = _setting("quality_alert_on_regression", BOOLEAN, True)
    alert_min_count: int = _setting("quality_alert_min_count", whole_number(1, 10**9), 30)
    alert_bad_share: float = _setting("quality_alert_bad_share", _SHARE, 0.25)
    alert_skipped_share: float = _setting("quality_alert_skipped_share", _SHARE, 0.5)
    alert_failed_share: float = _setting("quality_alert_failed_share", _SHARE, 0.1)
    alert_refused_share: float = _setting("quality_alert_refused_share", _SHARE, 0.25)
    alert_check_share: float = _setting("quality_alert_check_share", _SHARE, 0.1)
    judge_daily_calls: int = _setting("quality_judge_daily_calls", whole_number(0, 10**6), 200)
    checks_off: tuple[str, ...] = _setting("output_checks_off", kinds.CHECK_NAMES, ())
    accepted_text: tuple[str, ...] = _setting(ACCEPTED_TEXT, kinds.TEXTS, ())

    def thresholds(self) -> dict[str, float]:
        return {metric: getattr(self, metric) for metric in DIMENSIONS}


@dataclass(frozen=True)
class Options:
    """The settings that only the operator sets. The API neither shows nor changes them."""

    force_off: bool = _setting("OUTPUT_QUALITY_FORCE_OFF", BOOLEAN, False)

    deberta_url: str | None = _setting("DLP_DEBERTA_VALIDATOR_URL", kinds.HTTP_URL)
    deberta_timeout: float = _setting("OUTPUT_QUALITY_DEBERTA_TIMEOUT", number(0.001, 600), 3.0)
    toxicity_terms: Mapping[str, str | None] | None = _setting(
        "OUTPUT_QUALITY_TOXICITY_TERMS", kinds.MAPPING
    )
    cache_bytes: int = _setting("OUTPUT_QUALITY_CACHE_BYTES", whole_number(0, 2**40), 16 * MIB)

    judge_url: str | None = _setting("OUTPUT_QUALITY_JUDGE_URL", kinds.HTTP_URL)
    judge_model: str | None = _setting("OUTPUT_QUALITY_JUDGE_MODEL", kinds.TEXT)
    judge_key: str | None = _setting("OUTPUT_QUALITY_JUDGE_KEY", kinds.TEXT)

    include_paths: tuple[str, ...] = _setting("OUTPUT_QUALITY_INCLUDE_PATHS", kinds.TEXT_LIST, ())
    exclude_paths: tuple[str, ...] = _setting("OUTPUT_QUALITY_EXCLUDE_PATHS", kinds.TEXT_LIST, ())
    providers: Mapping[str, str] | None = _setting("OUTPUT_QUALITY_PROVIDERS", kinds.MAPPING)
    model_aliases: Mapping[str, str] | None = _setting(
        "OUTPUT_QUALITY_MODEL_ALIASES", kinds.ALIASES
    )
    prices: Mapping[str, Mapping[str, float]] | None = _setting(
        "OUTPUT_QUALITY_PRICES", kinds.PRICES
    )
    tags: tuple[str, ...] = _setting("OUTPUT_QUALITY_TAGS", kinds.TAG_KEYS, ())
    response_headers: bool = _setting("OUTPUT_QUALITY_RESPONSE_HEADERS", BOOLEAN, False)
    max_request_bytes: int = _setting("OUTPUT_QUALITY_MAX_REQUEST_BYTES", _BYTES, 64 * MIB)
    max_reply_bytes: int = _setting("OUTPUT_QUALITY_MAX_REPLY_BYTES", _BYTES, 64 * MIB)
    max_decompressed_bytes: int = _setting(
        "OUTPUT_QUALITY_MAX_DECOMPRESSED_BYTES", _BYTES, 64 * MIB
    )
    max_json_depth: int = _setting("OUTPUT_QUALITY_MAX_JSON_DEPTH", whole_number(8, 500), 128)
    max_pending: int = _setting("OUTPUT_QUALITY_MAX_PENDING", whole_number(1, 100_000), 256)
    max_pending_bytes: int = _setting("OUTPUT_QUALITY_MAX_PENDING_BYTES", _BYTES, 256 * MIB)
    scoring_threads: int = _setting("OUTPUT_QUALITY_SCORING_THREADS", whole_number(1, 256), 8)

    database_uri: str | None = _setting("OUTPUT_QUALITY_DATABASE_URI", kinds.DATABASE_URL)
    bind_key: str | None = _setting("OUTPUT_QUALITY_BIND_KEY", kinds.TEXT)
    auto_migrate: bool = _setting("OUTPUT_QUALITY_AUTO_MIGRATE", BOOLEAN, True)
    state_dir: str | None = _setting("OUTPUT_QUALITY_STATE_DIR", kinds.FOLDER)
    spool_max_bytes: int = _setting(
        "OUTPUT_QUALITY_SPOOL_MAX_BYTES", whole_number(64 * 1024, 2**40), 1024 * MIB
    )
    audit_keys: tuple[str, ...] = _setting("OUTPUT_QUALITY_AUDIT_KEYS", kinds.TEXT_LIST, ())
    store_content: str = _setting(
        "OUTPUT_QUALITY_STORE_CONTENT", one_of("none", "flagged", "all"), "none"
    )
    store_sample: float = _setting("OUTPUT_QUALITY_STORE_SAMPLE", _SHARE, 0.0)
    retention_days: int | None = _setting("OUTPUT_QUALITY_RETENTION_DAYS", _DAYS)
    content_retention_days: int = _setting("OUTPUT_QUALITY_CONTENT_RETENTION_DAYS", _DAYS, 30)

    url_prefix: str = _setting("OUTPUT_QUALITY_URL_PREFIX", kinds.URL_PATH, "/api/v1")
    admin_path: str = _setting("OUTPUT_QUALITY_ADMIN_PATH", kinds.URL_PATH, "/admin/quality")
    dashboard: bool = _setting("OUTPUT_QUALITY_DASHBOARD", BOOLEAN, True)
    dashboard_notice: str | None = _setting("OUTPUT_QUALITY_DASHBOARD_NOTICE", kinds.TEXT)
    org_claim: str = _setting("OUTPUT_QUALITY_ORG_CLAIM", kinds.TEXT, "org_id")
    admin_role: str = _setting("OUTPUT_QUALITY_ADMIN_ROLE", kinds.TEXT, "quality_admin")
    trusted_origins: tuple[str, ...] = _setting("OUTPUT_QUALITY_TRUSTED_ORIGINS", kinds.URLS, ())

    webhook_url: str | None = _setting("OUTPUT_QUALITY_WEBHOOK_URL", kinds.HTTP_URL)
    webhooks: tuple[Receiver, ...] = _setting("OUTPUT_QUALITY_WEBHOOKS", RECEIVERS, ())
    webhook_secret: str | None = _setting("OUTPUT_QUALITY_WEBHOOK_SECRET", kinds.WEBHOOK_SECRET)
    webhook_format: str = _setting(
        "OUTPUT_QUALITY_WEBHOOK_FORMAT", one_of("standard", "slack"), "standard"
    )
    alert_cron: str = _setting("OUTPUT_QUALITY_ALERT_CRON", kinds.CRON, "5 0 * * *")
    alert_interval_minutes: int = _setting(
        "OUTPUT_QUALITY_ALERT_INTERVAL_MINUTES", whole_number(0, 1440), 5
    )
    public_url: str | None = _setting("OUTPUT_QUALITY_PUBLIC_URL", kinds.HTTP_URL)
    prune_cron: str = _setting("OUTPUT_QUALITY_PRUNE_CRON", kinds.CRON, "30 0 * * *")
    otel: bool = _setting("OUTPUT_QUALITY_OTEL", BOOLEAN, False)

    def __post_init__(self) -> None:
        check_receivers(self.webhooks, self.tags)
        if self.judge_url and not self.judge_model:
            raise SettingError("OUTPUT_QUALITY_JUDGE_URL needs OUTPUT_QUALITY_JUDGE_MODEL")
        if self.webhook_url and not self.webhook_secret and self.webhook_format == "standard":
            raise SettingError(
                "OUTPUT_QUALITY_WEBHOOK_URL needs OUTPUT_QUALITY_WEBHOOK_SECRET to sign with:"
                f" {kinds.WEBHOOK_SECRET.takes}"
            )


@dataclass(frozen=True)
class Setting:
    name: str
    attribute: str
    kind: Kind
    default: Any

    def configured(self, config: Mapping[str, Any]) -> tuple[Any, str]:
        """The value from `app.config`, else the environment, else the default; and which."""
        name = self.name.upper()
        for source, values in (("config", config), ("environment", os.environ)):
            if name not in values:
                continue
            value = "" if values[name] is None else values[name]
            if value != "" or self.kind.empty_is_a_value:
                return self.kind.parse(name, value), source
        return self.default, "default"


def _settings_of(table: type[Tunables] | type[Options]) -> dict[str, Setting]:
    return {
        f.metadata["name"]: Setting(f.metadata["name"], f.name, f.metadata["kind"], f.default)
        for f in fields(table)
    }


TUNABLES = _settings_of(Tunables)
OPTIONS = _settings_of(Options)
THRESHOLDS = frozenset(map(threshold_key, DIMENSIONS))
PER_ORGANISATION = THRESHOLDS | {ACCEPTED_TEXT}


def read_options(config: Mapping[str, Any]) -> Options:
    return Options(**{s.attribute: s.configured(config)[0] for s in OPTIONS.values()})
