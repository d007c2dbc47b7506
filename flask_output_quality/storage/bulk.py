"""Many-row inserts, handed straight to the driver: SQLAlchemy's work for each value dominated."""

import functools
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa


def insert_rows(
    connection: sa.Connection,
    table: sa.Table,
    rows: Sequence[tuple[Any, ...]],
    add_on_conflict: bool = False,
) -> None:
    """Rows are in the table's column order. With `add_on_conflict`, they add to existing rows."""
    if rows:
        statement = _statement(connection.dialect, table, add_on_conflict)
        connection.exec_driver_sql(statement, list(rows))


@functools.lru_cache(maxsize=64)
def _statement(dialect: sa.Dialect, table: sa.Table, add_on_conflict: bool) -> str:
    quote = dialect.identifier_preparer.quote
    columns = [quote(column.name) for column in table.columns]
    marks = ",".join(["?" if dialect.paramstyle == "qmark" else "%s"] * len(columns))
    statement = f"INSERT INTO {table.name} ({','.join(columns)}) VALUES ({marks})"
    if not add_on_conflict:
        return statement
    keys = [quote(column.name) for column in table.primary_key]
    values = [column for column in columns if column not in keys]
    if dialect.name in ("mysql", "mariadb"):
        sums = ",".join(f"{column}={column}+VALUES({column})" for column in values)
        return f"{statement} ON DUPLICATE KEY UPDATE {sums}"
    sums = ",".join(f"{column}={table.name}.{column}+excluded.{column}" for column in values)
    return f"{statement} ON CONFLICT ({','.join(keys)}) DO UPDATE SET {sums}"
