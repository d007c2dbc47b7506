"""`python -m tests.release.reference` writes the manual's generated parts from the code.

A part stands between `<!-- generated: NAME -->` and `<!-- end -->`.
"""

import inspect
import re
import tempfile
from collections import defaultdict

from flask import Flask
from prometheus_client.parser import text_string_to_metric_families

from flask_output_quality import OutputQuality
from flask_output_quality.cli import commands
from flask_output_quality.offline.cli import main
from flask_output_quality.settings.table import MIB, OPTIONS, TUNABLES
from tests.support.gateway import SECRET_KEY, Gateway
from tests.support.manual import PAGES

GENERATED = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
CONFIG = {"OUTPUT_QUALITY_PRICES": {"*": {"input": 1, "output": 1}}}


def listed(items):
    lines = []
    for name, description in items:
        assert description, f"{name} has no description in the code"
        lines.append(f"- {name}: {description}\n")
    return "".join(lines)


def code(*names):
    return ", ".join(f"`{name}`" for name in names)


def as_documented(default):
    if default in (None, ()):
        return "none"
    if isinstance(default, str):
        return code(default)
    return f"{default // MIB} MiB" if default >= MIB else str(default).lower()


def settings(table):
    rows = (f"| `{s.name}` | {as_documented(s.default)} | {s.about} |\n" for s in table.values())
    return "| Setting | Default | Meaning |\n|---|---|---|\n" + "".join(rows)


def routes(document):
    by_access = defaultdict(list)
    for path, operations in document["paths"].items():
        path = re.sub(r"{(\w+)}", r"<\1>", path.removeprefix("/admin/"))
        for method, operation in operations.items():
            access = operation["description"].split("\n")[0]
            by_access[access].append((code(f"{method.upper()} {path}"), operation["summary"]))
    return "\n".join(f"**{access}**\n\n{listed(items)}" for access, items in by_access.items())


def usage(command):
    given = {"argument": [command.name], "option": []}
    for parameter in command.params:
        name = max(parameter.opts, key=len)
        if parameter.param_type_name == "argument":
            name = name.upper() if parameter.required else f"[{name.upper()}]"
        given[parameter.param_type_name].append(name)
    summary = " ".join(inspect.cleandoc(command.help).split("\n\n")[0].split())
    options = f" It takes {code(*given['option'])}." if given["option"] else ""
    return code(" ".join(given["argument"])), summary + options


def commands_of(group):
    return listed(usage(group.get_command(None, name)) for name in group.list_commands(None))


def metrics(scrape):
    def described(family):
        sample = family.samples[0]
        labels = f" by {code(*sample.labels)}" if sample.labels else ""
        return code(sample.name.removeprefix("output_quality_")) + labels, family.documentation

    return listed(map(described, text_string_to_metric_families(scrape)))


def parts(gateway):
    """`gateway` must have `CONFIG`, so that one call gives each metric a sample."""
    gateway.log(latency_ms=1, tokens=(1, 1), checks={"garbled": True})
    return {
        "run-time settings": settings(TUNABLES),
        "operator's settings": settings(OPTIONS),
        "routes": routes(gateway.get("/quality/openapi.json")),
        "app commands": commands_of(commands),
        "file commands": commands_of(main),
        "metrics": metrics(gateway.call("/quality/prometheus").text),
    }


def renewed(text, by_name):
    return GENERATED.sub(lambda found: f"{found[1]}\n{by_name[found[2]]}\n{found[3]}", text)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        app = Flask("host", instance_path=folder)
        app.config.update(CONFIG, SECRET_KEY=SECRET_KEY, OUTPUT_SCORING_ENABLED=True)
        quality = OutputQuality(app)
        by_name = parts(Gateway(app, quality))
        quality.close()
    for page in PAGES:
        page.write_text(renewed(page.read_text("utf-8"), by_name), "utf-8")
