"""Engines, transactions and their timeouts, for each kind of database."""
