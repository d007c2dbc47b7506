"""Loads what is slow to load: at once in a server, and only when it is used in a `flask` command.

Other modules import the heavy libraries inside their functions. This one sees to it that no
request is the first to do so.
"""

import sys
from functools import cache
from importlib import import_module

import click
from flask import Flask
from flask.cli import ScriptInfo

from flask_output_quality._util.shield import log
from flask_output_quality.pipeline.scorers import Scorers
from flask_output_quality.scoring import OutputScorer
from flask_output_quality.settings.live import LiveSettings, Stored
from flask_output_quality.settings.table import Options
from flask_output_quality.storage import autogenerate
from flask_output_quality.tokens.weak_keys import MAKE_A_SECRET, weak_keys


def warm_up(options: Options, scorers: Scorers, profile: str) -> None:
    if _is_command_that_serves_nothing():
        autogenerate.hide_tables_once_alembic_is_used()
        return
    autogenerate.hide_tables_from_autogenerate()
    scorers.get(profile)
    _score_once(profile)
    import_module("..scoring.text.identify", __package__).language_of("Guten Morgen", guess=True)
    import_module("genai_prices.data")
    import_module("..storage.rollups.sums", __package__)
    if options.alert_cron:
        import_module("..alerts.detection", __package__)
    if options.webhook_url or options.webhooks:
        import_module("..alerts.outbox", __package__)
    if options.store_content != "none":
        import_module("rapidfuzz.distance")


@cache
def _score_once(profile: str) -> None:
    """Fills the tables that scorers build on first use, with none of the host's own functions."""
    OutputScorer(profile).score(
        "The depot in Leeds opens at 7 and charges $12 for a parcel. When does it open?",
        "It opens at 7 in the morning, and you would have to pay $12 for the parcel.",
    )


def _is_command_that_serves_nothing() -> bool:
    """Some servers are click commands too, but only `flask` has a `ScriptInfo`."""
    command = click.get_current_context(silent=True)
    return bool(command and command.find_object(ScriptInfo) and command.info_name != "run")


def log_start_up_warnings(app: Flask, options: Options, saved_settings: Stored) -> None:
    last_known = LiveSettings(app.config)
    last_known.adopt(saved_settings)
    if options.force_off:
        log.warning("Output scoring is off: OUTPUT_QUALITY_FORCE_OFF is set.")
    elif not last_known.current.enabled:
        log.warning(
            "Output scoring is off. Turn it on with OUTPUT_SCORING_ENABLED=true, or with"
            " `flask output-quality config output_scoring_enabled true`."
        )
    if "output-quality" in sys.argv[1:]:
        return  # one of our commands: `doctor` says the rest itself
    if weak := weak_keys(app, options):
        log.warning("%s %s", " ".join(weak), MAKE_A_SECRET)
