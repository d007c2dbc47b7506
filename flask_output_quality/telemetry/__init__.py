"""Prometheus and OpenTelemetry. Their libraries are extras, imported only when used."""
