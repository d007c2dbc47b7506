"""The replies about the extension itself, its settings and its log."""

from marshmallow import fields

from flask_output_quality.web.vocabulary import vocabulary_fields

from .fields import count, flag, list_of, map_of, number, one, schema, text

ERROR = schema("Error", error=text(), message=text())
_CHECK = schema("Check", name=text(), status=text(), detail=text(), remedy=text(null=True))
HEALTH = schema("Health", status=text(), checks=list_of(one(_CHECK)))
SESSION = schema(
    "Session",
    subject=text(),
    role=text(),
    orgs=list_of(text(), null=True),
    org_id=text(null=True),
    is_global_admin=flag(),
    scoring_enabled=flag(),
    profile=text(),
    store_content=text(),
    store_sample=number(null=False),
    has_webhook=flag(),
    notice=text(null=True),
    **vocabulary_fields(),
)
SETTING = schema(
    "Setting", key=text(), value=fields.Raw(required=True), source=text(), takes=text()
)
SETTINGS = schema(
    "Settings", settings=list_of(one(SETTING)), organisation_thresholds=map_of(map_of(number()))
)
VERIFICATION = schema(
    "Verification",
    valid=flag(),
    entries=count(),
    first_invalid_sequence=count(null=True),
    problem=text(null=True),
    message=text(null=True),
    first_unverified_sequence=count(null=True),
    missing_keys=list_of(text()),
)
