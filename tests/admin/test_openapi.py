import hypothesis
import pytest
import schemathesis
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from tests.support.gateway import API, bearer

pytestmark = pytest.mark.slow

CHECKS = [
    schemathesis.checks.not_a_server_error,
    response_schema_conformance,
    content_type_conformance,
]


@pytest.fixture
def filled(make_gateway, receiver):
    gateway = make_gateway(**receiver.settings, OUTPUT_QUALITY_STORE_CONTENT="all")
    gateway.log(0.1, 30)
    gateway.log("timeout")
    gateway.record(response="It opens on 3 May 1911.")
    gateway.get("/quality/alerts")
    return gateway


def load(gateway):
    path, headers = f"{API}/quality/openapi.json", bearer(role="quality_admin")
    return schemathesis.openapi.from_wsgi(path, gateway.app, headers=headers)


def test_generated_requests_get_no_5xx_and_replies_match_the_document(filled):
    operations = [result.ok() for result in load(filled).get_all_operations()]
    routes = [rule for rule in filled.app.url_map.iter_rules() if ".api_" in rule.endpoint]
    assert len(operations) == len(routes) - 1, "all but the document's own"
    for operation in operations:
        modes = schemathesis.GenerationMode

        @hypothesis.settings(
            max_examples=8,
            derandomize=True,
            deadline=None,
            database=None,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(
            operation.as_strategy() | operation.as_strategy(generation_mode=modes.NEGATIVE)
        )
        def call(case):
            case.call_and_validate(headers=bearer(role="quality_admin"), checks=CHECKS)

        call()


def test_an_event_with_its_text_matches_the_document(filled):
    operation = load(filled)["/admin/quality/events/{event_id}"]["GET"]
    case = operation.Case(path_parameters={"event_id": filled.entries()[-1]["event_id"]})
    response = case.call_and_validate(headers=bearer(role="quality_admin"), checks=CHECKS)
    assert response.json()["content"]["spans"]
