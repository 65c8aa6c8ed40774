"""Users' names, made to stay text wherever they are written."""

import re


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet will not run as a formula. Plain numbers are left alone."""
    risky = text.startswith(("=", "+", "-", "@", "\t", "\r")) and not re.fullmatch(r"[+-][\d.]+", text)
    return f"'{text}" if risky else text


def terminal_text(text: str) -> str:
    """Control characters, other than line ends, spelt out so that a terminal does not act on them."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: f"\\x{ord(match[0]):02x}", text)
