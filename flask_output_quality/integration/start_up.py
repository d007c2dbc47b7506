"""What the log says when an app starts."""

import sys

from flask import Flask

from flask_output_quality._util.shield import log
from flask_output_quality.settings.live import LiveSettings, Stored
from flask_output_quality.settings.table import Options

from .weak_keys import MAKE_A_SECRET, weak_keys


def say_what_to_know(app: Flask, options: Options, saved_settings: Stored) -> None:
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
