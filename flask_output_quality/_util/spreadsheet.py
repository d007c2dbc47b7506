"""Keeps text as text when a CSV file is opened in a spreadsheet.

A spreadsheet splits lines at its locale's separator. Where that is not the file's, it also
ignores the quotes, so a cell may begin after any separator or line break inside ours.
"""

import re

# Spreadsheets in East Asian locales start a formula with the full-width signs too.
_FORMULA = r"""(?=(?:[^\S\t\r\n]|")*+[=+\-@＝＋－＠])"""
_SEPARATORS = ",;\t"


def text_cell(value: str, delimiter: str = ",") -> str:
    """Puts an apostrophe wherever a spreadsheet could begin a formula."""
    others = _SEPARATORS.replace(delimiter, "")
    return re.sub(rf"^(?=[\t\r\n])|(?:^|(?<=[{others}\r\n])){_FORMULA}", "'", value)


def json_cell(text: str) -> str:
    """For JSON in a comma-separated file. An escape does the same, and changes no value."""
    return text_cell(re.sub(f";{_FORMULA}", r"\\u003b", text))


def original_text(cell: str) -> str:
    """Undoes `text_cell`."""
    return re.sub(rf"^'(?=[\t\r\n])|(?:^|(?<=[{_SEPARATORS}\r\n]))'{_FORMULA}", "", cell)
