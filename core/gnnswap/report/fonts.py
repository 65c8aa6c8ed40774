"""Fonts for the letters that matplotlib's own lacks, so that a name in any script is drawn."""

import os
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from matplotlib import font_manager, rc_context
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from gnnswap.text import listed

_CJK = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH", "BOPOMOFO")
_MOST_SHOWN = 8


class Fonts:
    """One for all the figures of a command, so that the machine's fonts are searched once."""

    def __init__(self) -> None:
        self._families: dict[str, str | None] = {}
        """By letter. `None` if no installed font has it."""

    @contextmanager
    def drawing(self, draw: Callable[[], Figure]) -> Iterator[Figure]:
        """The figure with a font for each letter, to be saved inside the block."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")  # `complaint` says it better
            figure = draw()
            added = [self._complete(text) for text in figure.findobj(Text) if not text.get_text().isascii()]
            # As outlines: matplotlib would embed an OpenType font as TrueType, which makes an invalid PDF.
            with rc_context({"pdf.fonttype": 3} if any(added) else {}):
                yield figure

    def complaint(self) -> str:
        """Empty if every letter so far could be drawn."""
        missing = [letter for letter, family in self._families.items() if family is None]
        if not missing:
            return ""
        letters = " ".join(missing[:_MOST_SHOWN]) + (" ..." if len(missing) > _MOST_SHOWN else "")
        fonts = listed(dict.fromkeys(map(_font_for, missing)))
        return (
            f"No installed font has {letters}, so the figures show boxes in their place. "
            f"Install {fonts}, and repeat the command."
        )

    def _complete(self, text: Text) -> bool:
        """Says whether it needed another font, and got one."""
        own = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
        lacking = [each for each in text.get_text() if each != "\n" and not own.get_char_index(ord(each))]
        families = dict.fromkeys(filter(None, map(self._family, lacking)))
        text.set_fontfamily([*text.get_fontfamily(), *families])
        return bool(families)

    def _family(self, letter: str) -> str | None:
        if letter not in self._families:
            font = next((font for font in self._installed if font.get_char_index(ord(letter))), None)
            if font and font.family_name not in self._families.values():
                # matplotlib's own list is cached, and may be older than the font
                font_manager.fontManager.addfont(os.fsdecode(font.fname))
            self._families[letter] = font.family_name if font else None
        return self._families[letter]

    @cached_property
    def _installed(self) -> list[FT2Font]:
        """Upright sans-serif fonts first, as they match the rest of a figure."""
        fonts = []
        for path in sorted(font_manager.findSystemFonts()):
            try:
                font = FT2Font(path)
            except (OSError, RuntimeError):  # a file that FreeType cannot read
                continue
            if font.scalable and "lastresort" not in font.family_name.lower().replace(" ", ""):
                fonts.append(font)
        return sorted(fonts, key=lambda font: (font.style_name != "Regular", "Sans" not in font.family_name))


def _font_for(letter: str) -> str:
    """Noto has a free font for each script, under the name that Unicode gives the script's letters."""
    script = unicodedata.name(letter, "").replace("-", " ").partition(" ")[0]
    if script in _CJK:
        return "Noto Sans CJK"
    if script and unicodedata.category(letter)[0] in "LM":
        return f"Noto Sans {script.title()}"
    return "Noto Emoji" if letter >= "\U0001f000" else "Noto Sans Symbols"
