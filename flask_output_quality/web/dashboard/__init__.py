"""The dashboard: static files that talk to the admin API from the browser."""

from flask import Blueprint


def add_routes(blueprint: Blueprint, admin_path: str, api_root: str) -> None:
    """`api_root` is `<prefix>/admin`, without the server's script root."""
