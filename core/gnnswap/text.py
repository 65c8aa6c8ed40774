"""Names and counts in sentences, and users' text made safe for a terminal or a spreadsheet."""

import re
from collections.abc import Iterable


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet will not run as a formula. Plain numbers are left alone."""
    risky = text.startswith(("=", "+", "-", "@", "\t", "\r")) and not re.fullmatch(r"[+-][\d.]+", text)
    return f"'{text}" if risky else text


def terminal_text(text: str) -> str:
    """Control characters, other than line ends, spelt out so that a terminal does not act on them."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: f"\\x{ord(match[0]):02x}", text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[object]) -> str:
    *others, last = map(str, names)
    return f"{', '.join(others)} and {last}" if others else last


def one_line(text: str) -> str:
    """Printable in any format: control characters, and a file name's undecodable bytes, are spelt out."""
    if text.isprintable():
        return text
    return terminal_text(text).replace("\n", "\\n").encode(errors="backslashreplace").decode()
