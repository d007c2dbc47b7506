"""Builds one app's parts, hands each what it needs, and starts and stops their threads."""
