"""`AuditEntry`: the log as a read-only SQLAlchemy model, for the host's own queries."""

import json
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, Session

from flask_output_quality._util.times import to_text
from flask_output_quality.audit.entry import Entry
from flask_output_quality.errors import OutputQualityError
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.schema import SCALE, audit_log

from .filters import is_judged

__all__ = ["AuditEntry", "Session", "open_session"]


class _Moment(sa.TypeDecorator[datetime]):
    impl = sa.String
    cache_ok = True

    def process_bind_param(self, value: datetime | str | None, dialect: sa.Dialect) -> str | None:
        if isinstance(value, datetime):
            return to_text(value if value.tzinfo else value.replace(tzinfo=UTC))
        return None if value is None else str(value)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> datetime | None:
        return datetime.fromisoformat(value) if value else None


class _Metadata(sa.TypeDecorator[dict[str, Any]]):
    impl = sa.Text
    cache_ok = True

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return json.loads(value) if value else None


def _column(name: str) -> sa.ColumnElement[Any]:
    kinds: dict[str, sa.TypeDecorator[Any]] = {
        "timestamp": _Moment(),
        "extra_metadata": _Metadata(),
    }
    kind = kinds.get(name)
    return sa.type_coerce(audit_log.c[name], kind).label(name) if kind else audit_log.c[name]


def _score(metric: str) -> sa.ColumnElement[Any]:
    score = sa.cast(audit_log.c[metric], sa.Double) / SCALE
    return sa.case((is_judged(metric), score)).label(f"{metric}_score")


# A query and not the table itself, so that no UPDATE or DELETE can be built on the model.
_VIEW = sa.select(
    *map(_column, (*Entry._fields, "profile", "outcome", "latency_ms", "request_id")),
    *map(_score, DIMENSIONS),
).subquery("audit_entry")


class _Base(DeclarativeBase):
    """Its metadata is apart from the host's, whose migrations therefore never see the model."""


class AuditEntry(_Base):
    """One entry of the audit log. A score that was not judged is None."""

    __table__ = _VIEW

    sequence: Mapped[int]
    event_id: Mapped[str]
    event_type: Mapped[str]
    timestamp: Mapped[datetime]
    org_id: Mapped[str | None]
    model_id: Mapped[str | None]
    provider: Mapped[str | None]
    extra_metadata: Mapped[dict[str, Any]]
    hallucination_score: Mapped[float | None]
    relevance_score: Mapped[float | None]
    toxicity_score: Mapped[float | None]
    groundedness_score: Mapped[float | None]

    def __repr__(self) -> str:
        return f"<AuditEntry {self.sequence} {self.event_type}>"


@sa.event.listens_for(AuditEntry, "before_insert")
@sa.event.listens_for(AuditEntry, "before_update")
@sa.event.listens_for(AuditEntry, "before_delete")
def _refuse_to_write(*_: object) -> None:
    raise OutputQualityError("AuditEntry is read-only: a changed entry would break the chain")


def open_session(database: Database) -> Session:
    return Session(database.session_engine())
