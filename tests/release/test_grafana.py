"""The Grafana dashboard's queries, on a real Prometheus that is set up as the manual says."""

import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from string import Template

import pytest
import requests

from tests.support.database_servers import require
from tests.support.gateway import token
from tests.support.manual import DOCS, examples
from tests.support.servers import Reaper, serving

DASHBOARD = json.loads((DOCS / "grafana-dashboard.json").read_text("utf-8"))
TARGETS = [(p["title"], target) for p in DASHBOARD["panels"] for target in p.get("targets", ())]
VARIABLES = {variable["name"]: variable for variable in DASHBOARD["templating"]["list"]}


def until(find):
    deadline = time.monotonic() + 60
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


@contextmanager
def prometheus(folder, hosts):
    """Gives a function that asks its API."""
    program = require(shutil.which("prometheus"), "Prometheus")
    [config] = examples(DOCS / "monitoring.md", "yaml")
    targets = ", ".join(json.dumps(url.removeprefix("http://")) for url in hosts)
    config = config.replace('"gateway.example.com:8000"', targets).replace(": 1m", ": 1s")
    (folder / "prometheus.yml").write_text(config)
    (folder / "scraper-token").write_text(token(role="quality_metrics"))
    shutil.copy(DOCS / "prometheus-rules.yml", folder)
    command = [program, "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    command.append("--web.listen-address=127.0.0.1:0")
    log = folder / "prometheus.log"
    with (
        log.open("w") as out,
        subprocess.Popen(command, cwd=folder, stderr=out, start_new_session=True) as server,
        requests.Session() as session,
    ):
        reaper, session.trust_env = Reaper(server.pid), False

        def ask(route, **query):
            answer = session.get(f"http://{address}/api/v1/{route}", params=query).json()
            assert answer["status"] == "success", answer
            return answer["data"]

        try:
            until(lambda: "ready to receive" in log.read_text() or server.poll() is not None)
            assert server.poll() is None, log.read_text()
            address = until(lambda: re.search(r"127\.0\.0\.1:[1-9]\d*", log.read_text()))[0]
            yield ask
        finally:
            server.kill()
            reaper.dismiss()


def filled(query, **choices):
    """As Grafana fills in variables. An unknown one is an error."""
    usual = {"job": "output-quality", "model": VARIABLES["model"]["allValue"], "window": "1h"}
    return Template(query).substitute(usual | choices, __rate_interval="4m")


@pytest.mark.slow
def test_each_query_finds_data_and_two_hosts_count_once(make_gateway, tmp_path):
    gateway = make_gateway(OUTPUT_QUALITY_PRICES={"*": {"input": 1, "output": 2}})
    gateway.log(0.9, 40, model="sound", latency_ms=200, tokens=(500_000, 250_000))
    gateway.log(0.1, 40, model="poor", latency_ms=900, checks={"repetition": False})
    gateway.log("failed", 2, model="poor")
    incidents = gateway.get("/quality/incidents")["incidents"]

    with (
        serving(gateway.app) as one,
        serving(gateway.app) as other,
        prometheus(tmp_path, [one, other]) as ask,
    ):

        def series(query, **choices):
            return ask("query", query=filled(query, **choices))["result"]

        # A rate needs two scrapes.
        until(lambda: len(series("rate(output_quality_internal_errors_total[1m])")) == 2)

        for window in VARIABLES["window"]["query"].split(","):
            for title, target in TARGETS:
                found = series(target["expr"], window=window)
                assert found, title
                in_legend = set(re.findall(r"{{(\w+)}}", target["legendFormat"]))
                names = {tuple(one["metric"][label] for label in in_legend) for one in found}
                assert len(names) == len(found), f"{title} has two lines of one name"

        def values(title, **choices):
            found = series(dict(reversed(TARGETS))[title]["expr"], **choices)
            return sorted(float(one["value"][1]) for one in found)

        assert values("Open incidents") == [len(incidents)] != [0]
        assert values("Cost in the window") == [40]
        assert values("Toxicity") == [0.1, 0.9]
        assert values("Toxicity", model="poor") == [0.1]

        for name, choices in {"job": ["output-quality"], "model": ["poor", "sound"]}.items():
            query = filled(VARIABLES[name]["query"])
            selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", query).groups()
            assert ask(f"label/{label}/values", **{"match[]": selector}) == choices

        scraped = {name for name in ask("label/__name__/values") if name.startswith("output_")}
        assert scraped == set(re.findall(r"output_quality_\w+", json.dumps(TARGETS)))
