"""The routes, their guards and their OpenAPI document."""

import json
import time
from urllib.parse import quote

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

from casecast import InputError, Monitor
from casecast.cli import app
from casecast.live.web.schemas import LARGEST_BATCH, LARGEST_BODY
from casecast.live.web.server import listen
from tests.live.streams import assert_same, in_batches, with_repeats

EVENT = {"case": "a", "activity": "Register claim", "time": "2030-01-07T09:00:00"}
JSON = {"content-type": "application/json"}


def replay(*arguments):
    return CliRunner().invoke(app, ["replay", *map(str, arguments)], catch_exceptions=False)


def test_answers_over_http_are_those_of_predict(client, watchful, log, events):
    batches = in_batches(with_repeats(events, 0.02), 150)
    rows = [row for batch in batches for row in client.post("/events", json=batch).json()]
    assert_same(rows, watchful.predict(log, every_event=True))
    assert_same(client.get("/cases").json()["cases"], watchful.predict(log))

    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    values = {sample.name: sample.value for sample in samples}
    assert values["casecast_events_total"] == len(events)
    assert values["casecast_open_cases"] == watchful.predict(log).height
    assert {"route": "/events", "status": "200"} in [sample.labels for sample in samples]


def test_replay_sends_a_file_once_however_often_it_runs(client, watchful, claims, tmp_path):
    claims.head(600).write_csv(file := tmp_path / "claims.csv")
    for speed in ([], ["--speed", 1e8]):
        result = replay(file, "--to", client.base_url, "--json", *speed)
        assert json.loads(result.stdout)["sent"] == 600
    listed = client.get("/cases").json()
    assert listed["counts"]["events"] == 600
    assert_same(listed["cases"], watchful.predict(file))


def test_replay_refuses_the_wall_clock_and_needs_the_token(watchful, claims, tmp_path, serve):
    claims.head(5).write_csv(file := tmp_path / "claims.csv")
    url = serve(Monitor(watchful, time_zone="UTC"), "secret").base_url
    with pytest.raises(InputError, match="CASECAST_TOKEN"):
        replay(file, "--to", url)
    with pytest.raises(InputError, match="--clock events"):
        replay(file, "--to", url, "--token", "secret")


def test_deadlines_fire_while_nobody_asks(client, monitor):
    client.post("/events", json=[EVENT, EVENT | {"case": "b", "time": "2030-03-01T09:00:00"}])
    for _ in range(600):
        if monitor.counts["running"] == 1:
            break
        time.sleep(0.05)
    assert monitor.counts["running"] == 1 <= monitor.counts["alarms"]


@pytest.mark.parametrize(
    "name", ["007", "2024/17/close", "ü ?#%2F", "'; DROP TABLE events; --", "a+b\\", "two\nlines"]
)
def test_any_text_is_a_case_id(client, name):
    client.post("/events", json=[EVENT | {"case": name}])
    path = f"/cases/{quote(name, safe='')}"
    assert client.get(path).json()["case"] == name
    assert client.post(f"{path}/close").json()["status"] == "decided"
    assert client.get("/cases/other").status_code == 404


@pytest.mark.parametrize(
    ("sent", "name"),
    [("A1   ", "A1"), ("e\u0301", "é"), (7.0, "7"), ("1001.0", "1001"), ("007", "007")],
)
def test_a_case_is_found_under_the_id_that_was_sent(monitor, sent, name):
    monitor.observe([EVENT | {"case": sent}])
    assert monitor.case(sent)["case"] == monitor.close(sent)["case"] == name
    assert monitor.counts["open"] == 0


def test_bad_and_oversized_bodies_are_refused(client, monitor):
    def spaces():
        yield from [b" " * 2**20] * (LARGEST_BODY // 2**20)
        yield b"[]"

    for body, status in [
        (b"[{", 400),
        (b"[" * 100_000, 400),
        (b'[{"case": "\\ud800"}]', 400),
        (json.dumps(EVENT), 422),
        (b"[1]", 422),
        (json.dumps([EVENT] * (LARGEST_BATCH + 1)), 413),
        (b"".join(spaces()), 413),
        (spaces(), 413),
    ]:
        response = client.post("/events", content=body, headers=JSON)
        assert (response.status_code, type(response.json()["detail"])) == (status, str)
    assert client.post("/events", json=[]).json() == []
    assert monitor.counts["events"] == 0


def test_a_page_of_another_site_can_neither_post_nor_read(client, monitor):
    for headers in [
        {"origin": "https://example.test"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"host": "example.test"},
        {"host": "localhost.example.test", "origin": "http://localhost.example.test"},
        {"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"},
    ]:
        assert client.post("/events", json=[EVENT], headers=headers).status_code == 403
        assert client.get("/cases", headers=headers).status_code == 403
    as_form = {"content-type": "text/plain"}
    assert client.post("/events", json=[EVENT], headers=as_form).status_code == 415
    assert client.post("/cases/a/close", headers=as_form).status_code == 415
    assert monitor.counts["events"] == 0

    link = {"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate", "host": "localhost:80"}
    assert client.get("/", headers=link).status_code == 200


def test_a_token_guards_everything_but_health(monitor, serve):
    client = serve(monitor, "sécret")
    bearer = {"authorization": "Bearer sécret".encode(), "host": "monitor.example.test"}
    for path in ("/", "/docs", "/openapi.json", "/cases", "/alarms", "/model", "/metrics"):
        assert client.get(path).status_code == 401
        assert client.get(path, auth=("sécret", "wrong")).status_code == 401
        assert client.get(path, auth=("anyone", "sécret")).status_code == 200
        assert client.get(path, headers=bearer).status_code == 200
    assert client.post("/events", json=[EVENT]).status_code == 401
    assert client.get("/health").json() == {"status": "ok", "clock": "events"}


def test_of_two_services_that_start_on_one_port_the_slower_is_refused():
    with listen("127.0.0.1", 0, None) as first, pytest.raises(InputError, match="another --host"):
        listen(*first.getsockname(), None)


def test_the_fields_that_the_document_requires_are_those_that_an_event_needs(client):
    body = client.get("/openapi.json").json()["paths"]["/events"]["post"]["requestBody"]
    required = body["content"]["application/json"]["schema"]["items"]["required"]
    event = EVENT | {"amount": 1}
    needed = [it for it in event if client.post("/events", json=[event | {it: None}]).is_error]
    assert required == needed


def test_schemathesis_finds_no_fault_and_the_document_matches(client, events):
    checks = [
        schemathesis.checks.not_a_server_error,
        schemathesis.checks.status_code_conformance,
        schemathesis.checks.content_type_conformance,
        schemathesis.checks.response_schema_conformance,
    ]
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    url, name = str(client.base_url), events[0]["case"]
    schema["/events"]["POST"].Case(body=events[:80]).call_and_validate(url, checks=checks)
    for path, method in [("/cases/{id}", "GET"), ("/cases/{id}/close", "POST")]:
        case = schema[path][method].Case(path_parameters={"id": name})
        assert case.call_and_validate(url, checks=checks).status_code == 200

    @settings(max_examples=120, suppress_health_check=list(HealthCheck))
    @given(
        schema.as_strategy()
        | schema.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE)
    )
    def answers_as_documented(case):
        case.call_and_validate(url, checks=checks)

    answers_as_documented()
