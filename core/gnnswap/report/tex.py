"""Any text as LaTeX that prints it, and the parts that every table shares."""

import unicodedata
from collections.abc import Iterable, Iterator
from types import MappingProxyType

from gnnswap.text import one_line

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi "
    "chi psi omega"
)
_ESCAPES = MappingProxyType(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # Braced, or at the start of a row they would be read as arguments of the rule or line end before.
        **{character: f"{{{character}}}" for character in "[]*"},
        **{
            unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('lambda', 'lamda')}"): f"$\\{name}$"
            for name in _GREEK.split()
        },
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": "'",
        "±": r"$\pm$",
        "²": "$^2$",
        "…": r"\dots{}",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
    }
)
_ACCENTS = frozenset("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327")
_LETTERS = frozenset("ßøØłŁæÆœŒ°\u00b5\u00d7\u2013\u2014\u2018\u2019\u201c\u201d")
"""These and `_ACCENTS` are in TeX's default fonts."""
LETTER = r"\gnnswapletter"
LETTER_DEFINITION = (
    "% A letter that the document cannot set is printed as its code, such as [U+5C64]. For the letters\n"
    "% themselves, use XeLaTeX or LuaLaTeX with a font that has them. With pdfLaTeX, Latin ones need\n"
    "% \\usepackage[T1]{fontenc}.\n"
    r"\DeclareRobustCommand{\gnnswapletter}[3]{\ifdefined\Umathcode\iffontchar\font#1 #3\else[U+#2]\fi"
    "%\n"
    r"  \else\ifnum\pdfstrcmp{\encodingdefault}{OT1}=0 [U+#2]%"
    "\n"
    r"  \else\ifcsname u8:\detokenize{#3}\endcsname#3\else[U+#2]\fi\fi\fi}"
)


def escaped(text: str) -> str:
    letters = unicodedata.normalize("NFC", one_line(text))
    return "".join(map(_letter, letters)).replace("--", "-{}-").replace("--", "-{}-")


def number(text: str) -> str:
    return escaped(text).replace("-", "$-$")


def comment(text: str) -> str:
    """Backslashes and carets are spelt out, so that the line does nothing even if its % is removed."""
    return "% " + one_line(text).replace("\\", "(backslash)").replace("^", "(caret)")


def row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def tabular(alignments: str, lines: Iterable[str]) -> Iterator[str]:
    """Shrunk if it is wider than the line, and otherwise left at its size."""
    yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield rf"\begin{{tabular}}{{@{{}}{alignments}@{{}}}}"
    yield r"\toprule"
    yield from lines
    yield r"\bottomrule"
    yield r"\end{tabular}}\par\smallskip"


def notes(paragraphs: Iterable[str]) -> Iterator[str]:
    yield r"\begin{minipage}{\linewidth}\scriptsize\raggedright"
    yield from (rf"{text}\par" for text in paragraphs if text)
    yield r"\end{minipage}"


def _letter(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    parts = unicodedata.normalize("NFD", character)
    accented = character < "\u0180" and parts[0].isascii() and _ACCENTS.issuperset(parts[1:])
    if accented or character in _LETTERS:
        return character
    return f"{LETTER}{{{ord(character)}}}{{{ord(character):04X}}}{{{character}}}"
