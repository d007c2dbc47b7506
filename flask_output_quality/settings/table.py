"""The one table of settings, from which docs/settings.md is generated."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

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


def _setting(name: str, kind: Kind, default: Any = None, *, about: str) -> Any:
    return field(default=default, metadata={"name": name, "kind": kind, "about": about}, repr=False)


def threshold_key(metric: str) -> str:
    return f"quality_alert_threshold_{metric}"


def _threshold(metric: str) -> Any:
    about = f"A reply whose {metric} score is below this is flagged."
    default = DIMENSION_TABLE[DIMENSIONS.index(metric)].default_threshold
    return _setting(threshold_key(metric), _SHARE, default, about=about)


@dataclass(frozen=True)
class Tunables:
    """The settings that an admin may change while the app runs."""

    enabled: bool = _setting(
        "output_scoring_enabled", BOOLEAN, False, about="Whether calls are scored and logged."
    )
    timeout_ms: int = _setting(
        "output_scoring_timeout_ms",
        whole_number(1, 600_000),
        500,
        about="The time budget for scoring one call.",
    )
    mode: str = _setting(
        "output_scoring_mode",
        one_of("sync", "background"),
        "sync",
        about="In `sync` mode a reply waits for its scores, and in `background` mode it does not.",
    )
    sample_rate: float = _setting(
        "output_scoring_sample_rate", _SHARE, 1.0, about="The share of calls that are scored."
    )
    profile: str = _setting(
        "output_scoring_profile",
        one_of(*PROFILES),
        DEFAULT_PROFILE,
        about="`calibrated` is fitted on data, and `standard` is fixed formulas.",
    )
    alert_on_single_response: bool = _setting(
        "quality_alert_on_single_response",
        BOOLEAN,
        True,
        about="Whether the day's first flagged reply raises an alert.",
    )
    alert_on_regression: bool = _setting(
        "quality_alert_on_regression",
        BOOLEAN,
        True,
        about="Whether to alert when a group gets worse than it was.",
    )
    alert_min_count: int = _setting(
        "quality_alert_min_count",
        whole_number(1, 10**9),
        30,
        about="How many replies an incident needs. An outage needs a third as many.",
    )
    alert_bad_share: float = _setting(
        "quality_alert_bad_share",
        _SHARE,
        0.25,
        about="The limit on the share of replies below a threshold.",
    )
    alert_skipped_share: float = _setting(
        "quality_alert_skipped_share",
        _SHARE,
        0.5,
        about="The limit on the share of calls that could not be scored.",
    )
    alert_failed_share: float = _setting(
        "quality_alert_failed_share",
        _SHARE,
        0.1,
        about="The limit on the share of calls that fail.",
    )
    alert_refused_share: float = _setting(
        "quality_alert_refused_share", _SHARE, 0.25, about="The limit on the share of refusals."
    )
    alert_check_share: float = _setting(
        "quality_alert_check_share",
        _SHARE,
        0.1,
        about="The limit on the share of checked replies that fail one check.",
    )
    judge_daily_calls: int = _setting(
        "quality_judge_daily_calls",
        whole_number(0, 10**6),
        200,
        about="The most second opinions in a UTC day, for all hosts together.",
    )
    checks_off: tuple[str, ...] = _setting(
        "output_checks_off",
        kinds.CHECK_NAMES,
        (),
        about="The names of the checks that should not run.",
    )
    accepted_text: tuple[str, ...] = _setting(
        ACCEPTED_TEXT,
        kinds.TEXTS,
        (),
        about="A JSON list of up to 100 texts that are never a fault.",
    )
    hallucination: float = _threshold("hallucination")
    relevance: float = _threshold("relevance")
    toxicity: float = _threshold("toxicity")
    groundedness: float = _threshold("groundedness")

    def thresholds(self) -> dict[str, float]:
        return {metric: getattr(self, metric) for metric in DIMENSIONS}


@dataclass(frozen=True)
class Options:
    """The settings that only the operator sets. The API neither shows nor changes them."""

    force_off: bool = _setting(
        "OUTPUT_QUALITY_FORCE_OFF",
        BOOLEAN,
        False,
        about="Stops all scoring and logging, even by `record`, whatever is stored.",
    )

    deberta_url: str | None = _setting(
        "DLP_DEBERTA_VALIDATOR_URL", kinds.HTTP_URL, about="The address of the model service."
    )
    deberta_timeout: float = _setting(
        "OUTPUT_QUALITY_DEBERTA_TIMEOUT",
        number(0.001, 600),
        3.0,
        about="The seconds that it may take for a reply, within the time budget.",
    )
    toxicity_terms: Mapping[str, str | None] | None = _setting(
        "OUTPUT_QUALITY_TOXICITY_TERMS",
        kinds.MAPPING,
        about="Maps a term to `severe`, `moderate` or `mild`, or to null to remove it.",
    )
    cache_bytes: int = _setting(
        "OUTPUT_QUALITY_CACHE_BYTES",
        whole_number(0, 2**40),
        16 * MIB,
        about="Each process's memory for prompts that it has read. This holds text, and 0 turns"
        " it off.",
    )

    judge_url: str | None = _setting(
        "OUTPUT_QUALITY_JUDGE_URL",
        kinds.HTTP_URL,
        about="An OpenAI-compatible endpoint for second opinions, up to `/v1`.",
    )
    judge_model: str | None = _setting(
        "OUTPUT_QUALITY_JUDGE_MODEL", kinds.TEXT, about="The model to ask there."
    )
    judge_key: str | None = _setting(
        "OUTPUT_QUALITY_JUDGE_KEY", kinds.TEXT, about="That endpoint's API key."
    )

    include_paths: tuple[str, ...] = _setting(
        "OUTPUT_QUALITY_INCLUDE_PATHS",
        kinds.TEXT_LIST,
        (),
        about="If you list globs, only those paths are scored. `*` also matches slashes.",
    )
    exclude_paths: tuple[str, ...] = _setting(
        "OUTPUT_QUALITY_EXCLUDE_PATHS",
        kinds.TEXT_LIST,
        (),
        about="Globs of paths to leave alone, even if they are included.",
    )
    providers: Mapping[str, str] | None = _setting(
        "OUTPUT_QUALITY_PROVIDERS",
        kinds.MAPPING,
        about="Maps globs of model names to providers, ahead of `formats.DEFAULT_PROVIDERS`.",
    )
    model_aliases: Mapping[str, str] | None = _setting(
        "OUTPUT_QUALITY_MODEL_ALIASES",
        kinds.ALIASES,
        about="Maps globs of model names to the name to log them under.",
    )
    prices: Mapping[str, Mapping[str, float]] | None = _setting(
        "OUTPUT_QUALITY_PRICES",
        kinds.PRICES,
        about="Maps globs of model names to prices. Cache prices default to `input`.",
    )
    tags: tuple[str, ...] = _setting(
        "OUTPUT_QUALITY_TAGS",
        kinds.TAG_KEYS,
        (),
        about="The keys of up to five tags that reports and alerts use.",
    )
    response_headers: bool = _setting(
        "OUTPUT_QUALITY_RESPONSE_HEADERS",
        BOOLEAN,
        False,
        about="Whether a reply's headers get its event id and scores.",
    )
    max_request_bytes: int = _setting(
        "OUTPUT_QUALITY_MAX_REQUEST_BYTES",
        _BYTES,
        64 * MIB,
        about="The largest request that is read, also once it is unpacked.",
    )
    max_reply_bytes: int = _setting(
        "OUTPUT_QUALITY_MAX_REPLY_BYTES",
        _BYTES,
        64 * MIB,
        about="The largest reply that is scored.",
    )
    max_pending: int = _setting(
        "OUTPUT_QUALITY_MAX_PENDING",
        whole_number(1, 100_000),
        256,
        about="How many of one organisation's calls may wait in each process.",
    )
    max_pending_bytes: int = _setting(
        "OUTPUT_QUALITY_MAX_PENDING_BYTES",
        _BYTES,
        256 * MIB,
        about="How large their bodies may be in all.",
    )
    scoring_threads: int = _setting(
        "OUTPUT_QUALITY_SCORING_THREADS",
        whole_number(1, 256),
        8,
        about="How many threads may score them.",
    )

    database_uri: str | None = _setting(
        "OUTPUT_QUALITY_DATABASE_URI",
        kinds.DATABASE_URL,
        about="The log's database. By default it is your Flask-SQLAlchemy database, or else"
        " SQLite in the state folder.",
    )
    bind_key: str | None = _setting(
        "OUTPUT_QUALITY_BIND_KEY",
        kinds.TEXT,
        about="The key in `SQLALCHEMY_BINDS` of a database for the log.",
    )
    auto_migrate: bool = _setting(
        "OUTPUT_QUALITY_AUTO_MIGRATE",
        BOOLEAN,
        True,
        about="Whether workers create and migrate the tables. If not, run the command `upgrade`.",
    )
    state_dir: str | None = _setting(
        "OUTPUT_QUALITY_STATE_DIR",
        kinds.FOLDER,
        about="The state folder, by default `output_quality` in the app's instance folder.",
    )
    spool_max_bytes: int = _setting(
        "OUTPUT_QUALITY_SPOOL_MAX_BYTES",
        whole_number(64 * 1024, 2**40),
        1024 * MIB,
        about="The disk space for entries that wait for the database.",
    )
    audit_keys: tuple[str, ...] = _setting(
        "OUTPUT_QUALITY_AUDIT_KEYS",
        kinds.TEXT_LIST,
        (),
        about="A list of secrets. The first signs, and all verify, as do Flask's"
        " `SECRET_KEY_FALLBACKS`.",
    )
    store_content: str = _setting(
        "OUTPUT_QUALITY_STORE_CONTENT",
        one_of("none", "flagged", "all"),
        "none",
        about="Which replies have their text kept: `none`, `flagged` or `all`.",
    )
    store_sample: float = _setting(
        "OUTPUT_QUALITY_STORE_SAMPLE",
        _SHARE,
        0.0,
        about="With `flagged`, the share of other replies whose text is kept too.",
    )
    retention_days: int | None = _setting(
        "OUTPUT_QUALITY_RETENTION_DAYS",
        _DAYS,
        about="After how many days entries are pruned. By default they stay.",
    )
    content_retention_days: int = _setting(
        "OUTPUT_QUALITY_CONTENT_RETENTION_DAYS",
        _DAYS,
        30,
        about="After how many days kept text is removed.",
    )

    url_prefix: str = _setting(
        "OUTPUT_QUALITY_URL_PREFIX",
        kinds.URL_PATH,
        "/api/v1",
        about="The API is served under this, followed by `/admin`.",
    )
    admin_path: str = _setting(
        "OUTPUT_QUALITY_ADMIN_PATH",
        kinds.URL_PATH,
        "/admin/quality",
        about="Where the dashboard is served, with the `quality/` routes. If it is empty, neither"
        " is.",
    )
    dashboard: bool = _setting(
        "OUTPUT_QUALITY_DASHBOARD", BOOLEAN, True, about="Whether the dashboard is served."
    )
    dashboard_notice: str | None = _setting(
        "OUTPUT_QUALITY_DASHBOARD_NOTICE", kinds.TEXT, about="A line to show above every view."
    )
    org_claim: str = _setting(
        "OUTPUT_QUALITY_ORG_CLAIM",
        kinds.TEXT,
        "org_id",
        about="The JWT claim that names an organisation.",
    )
    admin_role: str = _setting(
        "OUTPUT_QUALITY_ADMIN_ROLE",
        kinds.TEXT,
        "quality_admin",
        about="The role that may do everything.",
    )
    trusted_origins: tuple[str, ...] = _setting(
        "OUTPUT_QUALITY_TRUSTED_ORIGINS",
        kinds.URLS,
        (),
        about="Other sites whose pages may call the API.",
    )

    webhook_url: str | None = _setting(
        "OUTPUT_QUALITY_WEBHOOK_URL", kinds.HTTP_URL, about="Where alerts are sent."
    )
    webhooks: tuple[Receiver, ...] = _setting(
        "OUTPUT_QUALITY_WEBHOOKS", RECEIVERS, (), about="A JSON list of further receivers."
    )
    webhook_secret: str | None = _setting(
        "OUTPUT_QUALITY_WEBHOOK_SECRET",
        kinds.WEBHOOK_SECRET,
        about="The secret that signs alerts: `whsec_` followed by base64.",
    )
    webhook_format: str = _setting(
        "OUTPUT_QUALITY_WEBHOOK_FORMAT",
        one_of("standard", "slack"),
        "standard",
        about="`standard` sends signed JSON, and `slack` a Slack message.",
    )
    alert_cron: str = _setting(
        "OUTPUT_QUALITY_ALERT_CRON",
        kinds.CRON,
        "5 0 * * *",
        about="When alerts are evaluated in full, in UTC. If it is empty, no alerts are scheduled.",
    )
    alert_interval_minutes: int = _setting(
        "OUTPUT_QUALITY_ALERT_INTERVAL_MINUTES",
        whole_number(0, 1440),
        5,
        about="How often clear faults are looked for in between. 0 turns this off.",
    )
    public_url: str | None = _setting(
        "OUTPUT_QUALITY_PUBLIC_URL",
        kinds.HTTP_URL,
        about="The address at which admins reach the app, for the links in alerts.",
    )
    prune_cron: str = _setting(
        "OUTPUT_QUALITY_PRUNE_CRON",
        kinds.CRON,
        "30 0 * * *",
        about="When old entries and text are removed. If it is empty, they are not.",
    )
    otel: bool = _setting(
        "OUTPUT_QUALITY_OTEL", BOOLEAN, False, about="Whether to emit OpenTelemetry events."
    )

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
    attribute: str
    default: Any
    name: str
    kind: Kind
    about: str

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
    return {f.metadata["name"]: Setting(f.name, f.default, **f.metadata) for f in fields(table)}


TUNABLES = _settings_of(Tunables)
OPTIONS = _settings_of(Options)
THRESHOLDS = frozenset(map(threshold_key, DIMENSIONS))
PER_ORGANISATION = THRESHOLDS | {ACCEPTED_TEXT}


def read_options(config: Mapping[str, Any]) -> Options:
    return Options(**{s.attribute: s.configured(config)[0] for s in OPTIONS.values()})
