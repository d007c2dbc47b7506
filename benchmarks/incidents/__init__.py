"""A seeded simulation of faults, for the real detection, routing and delivery of incidents."""
