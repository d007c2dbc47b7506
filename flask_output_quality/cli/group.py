"""The group of commands, and what several of them need."""

import getpass
from contextlib import suppress
from typing import Any

import click
from flask.cli import AppGroup

from flask_output_quality.audit.entry import clean_name
from flask_output_quality.errors import OutputQualityError
from flask_output_quality.integration.runtime import Runtime, current_runtime


class _Commands(AppGroup):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OutputQualityError as error:
            raise click.ClickException(str(error)) from error


commands = _Commands("output-quality", help="Output quality scoring and its audit log.")


def caught_up() -> Runtime:
    runtime = current_runtime()
    runtime.catch_up()
    return runtime


def actor() -> str:
    with suppress(OSError, KeyError):  # a container may run as a user with no name
        return clean_name(f"cli:{getpass.getuser()}")
    return "cli"


def organisation(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is not None and not value.strip():
        raise click.BadParameter("it must name an organisation")
    return value and clean_name(value)
