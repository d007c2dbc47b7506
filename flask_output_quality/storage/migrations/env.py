"""Run for `storage.migrate.upgrade`, which hands over a connection that holds the lock."""

from alembic import context

context.configure(**context.config.attributes)
with context.begin_transaction():
    context.run_migrations()
