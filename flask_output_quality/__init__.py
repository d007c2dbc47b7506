"""Score every reply of a Flask LLM gateway and keep a tamper-evident audit log."""
