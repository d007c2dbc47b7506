"""The errors that users of the extension can meet."""


class OutputQualityError(Exception):
    """Base class of this package's errors."""


class SettingError(OutputQualityError, ValueError):
    """A setting has a value that it cannot take. The message names the setting."""


class DatabaseUnavailable(OutputQualityError):
    """The audit database cannot be reached, or does not have our tables."""


class FlushTimeout(OutputQualityError, TimeoutError):
    """Entries were still waiting when the time ran out. They remain in the spool."""
