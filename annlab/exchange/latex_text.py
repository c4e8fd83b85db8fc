"""Any text, as plain ASCII that pdfLaTeX prints."""

import unicodedata

SYMBOLS = {
    **{letter: "\\" + letter for letter in "#%&"},
    **{letter: f"$\\{letter}$" for letter in "${}"},
    **{letter: f"${{{letter}}}$" for letter in "<>|[]*"},  # [ and * would join a \\ before them
    "_": r"\_",
    "\\": r"$\backslash$",
    "^": r"\^{}",
    "~": r"$\sim$",
    '"': "''",
    "`": r"\`{}",
    "°": r"$^\circ$",
    "×": r"$\times$",
    "·": r"$\cdot$",
    "±": r"$\pm$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "−": "$-$",
    "⁄": "/",
    "–": "--",
    "—": "---",
    "’": "'",
    "‰": r"\textperthousand{}",
    "€": r"\texteuro{}",
    "£": r"\pounds{}",
    **{
        letter: f"\\{name}{{}}"
        for letter, name in zip("ßøØæÆłŁı", ["ss", "o", "O", "ae", "AE", "l", "L", "i"])
    },
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo")),  # Greek letters that have no command
}
ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc")
)


def escaped(text: str) -> str:
    """A letter that the standard fonts lack is printed as its code, such as U+5F62."""
    return "".join(map(_letter, " ".join(unicodedata.normalize("NFC", text).split())))


def _letter(letter: str) -> str:
    if letter in SYMBOLS:
        return SYMBOLS[letter]
    if " " <= letter <= "~":
        return letter
    parts, how = unicodedata.normalize("NFKD", letter), unicodedata.decomposition(letter)
    if how.startswith(("<sub>", "<super>")):
        return f"\\text{'sub' if how.startswith('<sub>') else 'super'}script{{{escaped(parts)}}}"
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in ACCENTS:
        return f"\\{ACCENTS[parts[1:]]}{{{parts[0]}}}"
    if (plainer := unicodedata.normalize("NFKC", letter)) != letter:
        return "".join(map(_letter, plainer))
    if "Α" <= letter <= "Ω" or "α" <= letter <= "ω":
        name = unicodedata.name(letter, "Sigma").split()[-1].lower().replace("lamda", "lambda")
        return f"$\\{name.title() if letter.isupper() else name}$"
    return f"(U+{ord(letter):04X})"
