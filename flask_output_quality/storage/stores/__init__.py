"""The small tables beside the log, one module for each feature."""
