"""The audit log and its kept text: locking the head, and reading and filtering entries."""
