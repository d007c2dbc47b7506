"""The audit log's format: entries, keys, signed bytes and their checking. Knows no database."""
