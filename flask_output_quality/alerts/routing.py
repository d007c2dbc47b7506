"""Works out what each receiver has yet to be told, from the incidents and what it has been told."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from flask_output_quality._util.times import DAY, to_text
from flask_output_quality.audit.entry import clean_name
from flask_output_quality.settings.receivers import Receiver
from flask_output_quality.settings.table import Options
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log.filters import Filters
from flask_output_quality.storage.stores import alert_store, incident_store
from flask_output_quality.storage.stores.alert_store import Alert, Delivery, Event
from flask_output_quality.storage.stores.incident_store import Incident

from . import presentation
from .presentation import Data, Selection
from .rules import RECOVERED, digest

if TYPE_CHECKING:
    from .traffic import Traffic


@dataclass(frozen=True)
class Destination:
    #: None for the main one, which has the history even if no webhook is set.
    id: str | None
    receiver: Receiver | None
    choice: Selection
    #: For people. It has nothing of the URL, which may be a secret.
    label: str

    @property
    def org_id(self) -> str | None:
        return self.choice.filters.org_id


def routes_in(options: Options) -> list[Destination]:
    url = options.webhook_url
    main = Receiver(url, options.webhook_secret, options.webhook_format) if url else None
    routes: dict[str | None, Destination] = {
        None: Destination(None, main, Selection(Filters()), "main")
    }
    for number, receiver in enumerate(options.webhooks, 1):
        match = receiver.match
        key, _, value = match.get("tag", "").partition(":")
        org_id, model_id = (match.get(n) and clean_name(match[n]) for n in ("org_id", "model_id"))
        filters = Filters(org_id, model_id, tags=((key, clean_name(value)),) if key else None)
        its_id = digest(receiver.url, match)
        label = ", ".join(f"{name} {value}" for name, value in match.items()) or f"number {number}"
        routes[its_id] = Destination(
            its_id, receiver, Selection(filters, metric=match.get("metric")), label
        )
    return list(routes.values())


class Router:
    def __init__(
        self, database: Database, options: Options, announce: Callable[[Alert], None]
    ) -> None:
        self.routes = routes_in(options)
        self._database = database
        self._announce = announce
        base = f"{(options.public_url or '').rstrip('/')}{options.admin_path.rstrip('/')}/"
        self._dashboard = base if options.dashboard else None

    def event(self, kind: str, data: Data, now: datetime) -> Event:
        """The link is relative where the app's public address is not known."""
        link = self._dashboard and self._dashboard + data["link"]
        data = {"date": now.date().isoformat()} | data | {"link": link}
        return {"type": kind, "timestamp": to_text(now), "data": data}

    def queue(
        self, route: Destination, alert: Alert, first_of_the_day: bool = False
    ) -> list[Alert]:
        """Returns it, unless another worker was first."""
        if route.id:
            identity = digest(alert.identity, route.id)
            alert = alert._replace(identity=identity, receiver=route.id, org_id=route.org_id)
        added = alert_store.add(self._database, alert, bool(route.receiver), first_of_the_day)
        if added:
            self._announce(added)
        return [added] if added else []

    def tell(
        self, traffic: "Traffic", incident: Incident, choice: Selection, now: datetime
    ) -> tuple[str, Data] | None:
        """For the page. What a receiver with these filters has had stays on it, however faint."""
        alike = {route.id for route in self.routes[1:] if route.choice.filters == choice.filters}
        so_far = alert_store.on_topic(self._database, incident.id) if alike else []
        return presentation.tell(
            traffic, incident, choice, now, any(a.receiver in alike for a in so_far)
        )

    def notify(self, traffic: "Traffic", now: datetime, reminds: bool) -> Iterator[Alert]:
        mutes = incident_store.mutes(self._database, now)
        for incident in sorted(incident_store.unsettled(self._database), key=lambda i: i.since):
            so_far = alert_store.on_topic(self._database, incident.id)
            for route in self.routes:
                own = [alert for alert in so_far if alert.receiver == route.id]
                acknowledged, muted = presentation.silences(incident, mutes, route.org_id)
                if _is_due(incident, own, now, reminds, bool(acknowledged), bool(muted)) and (
                    told := presentation.tell(
                        traffic, incident, route.choice, now, anyway=bool(own)
                    )
                ):
                    alert = _next_alert(incident, own, self.event(*told, now))
                    alert = alert._replace(delivery=Delivery.MUTED) if muted else alert
                    own.append(alert)
                    yield from self.queue(route, alert)
                # Even while it is muted, or the receiver's own incident would stay open.
                kinds = {alert.event["type"] for alert in own if alert.delivery != Delivery.MUTED}
                is_owed = incident.until and kinds and RECOVERED not in kinds
                if is_owed and (
                    data := presentation.tell_the_end(traffic, incident, route.choice, now)
                ):
                    event = self.event(RECOVERED, data, now)
                    yield from self.queue(route, _next_alert(incident, own, event))
            if incident.until:
                incident_store.settle(self._database, incident.id)


def _next_alert(incident: Incident, earlier: list[Alert], event: Event) -> Alert:
    org_id = incident.cause.value if incident.cause.by == "org" else None
    return Alert(digest(incident.id, len(earlier)), incident.id, event, org_id=org_id)


def _is_due(
    incident: Incident,
    earlier: list[Alert],
    now: datetime,
    reminds: bool,
    is_acknowledged: bool,
    is_muted: bool,
) -> bool:
    """Whether its opening or a reminder is. What a mute holds back is noted once a day."""
    told = [alert for alert in earlier if alert.delivery != Delivery.MUTED]
    has_one_today = any(alert.event["data"]["date"] == now.date().isoformat() for alert in earlier)
    if incident.until:  # one that was over before it was found is news only for a day
        return not earlier and not is_muted and incident.until > to_text(now - DAY)
    if told and (is_acknowledged or told[-1].delivery == Delivery.PENDING):
        return False
    was_held_back = bool(earlier) and earlier[-1].delivery == Delivery.MUTED
    if was_held_back and not is_muted:
        return True
    return not earlier or (reminds and not has_one_today)
