r"""The LaTeX that annlab writes becomes Office Math (ECMA-376, 22.1), which Word can edit.

It reads letters, numbers and signs; groups, `_` and `^`; \sum, \sqrt, \left and \right; upright
text, in which a backslash makes the next sign a letter; and the SIGNS. Any other command is the
name of a function.
"""

import re
from collections import deque
from xml.sax.saxutils import escape

SIGNS = {r"\cdot": "⋅", r"\times": "×", r"\leftarrow": "←", r"\,": "\N{THIN SPACE}", "-": "−"}
TOKEN = re.compile(
    r"\\(?:text|mathrm|operatorname)\{(?:\\.|[^\\}])*\}|\\[a-z]+|\\.|\d+(?:\.\d+)?|[^\s&]",
    re.DOTALL,
)


def office_math(latex: str) -> str:
    """The content of an `m:oMath` element."""
    return _sequence(deque(TOKEN.findall(latex)))


def text(words: str) -> str:
    """LaTeX for any words, which stay words."""
    return r"\text{" + re.sub(r"[\\{}]", r"\\\g<0>", words) + "}"


def _sequence(tokens: deque[str]) -> str:
    parts = []
    while tokens and tokens[0] not in ("}", r"\right"):
        if tokens[0] == r"\sum":  # of all that follows
            tokens.popleft()
            limits, sign = _scripts(tokens), '<m:chr m:val="∑"/><m:limLoc m:val="undOvr"/>'
            parts.append(_element("nary", naryPr=sign, **limits, e=_sequence(tokens)))
            continue
        base, scripts = _atom(tokens), _scripts(tokens)
        kind = "s" + "".join(name.title() for name in scripts)  # sSub, sSup or sSubSup
        parts.append(_element(kind, e=base, **scripts) if scripts else base)
    return "".join(parts)


def _scripts(tokens: deque[str]) -> dict[str, str]:
    found = {}
    while tokens and tokens[0] in ("_", "^"):
        name = "sub" if tokens.popleft() == "_" else "sup"
        found[name] = _atom(tokens)
    return dict(sorted(found.items()))


def _atom(tokens: deque[str]) -> str:
    token = tokens.popleft()
    if token in ("{", "("):
        return _group(tokens) if token == "{" else _bracketed(tokens)
    if token == r"\sqrt":
        return _element("rad", radPr='<m:degHide m:val="1"/>', deg="", e=_atom(tokens))
    if token == r"\left":
        opening, inner = tokens.popleft(), _group(tokens)
        signs = f'<m:begChr m:val="{opening}"/><m:endChr m:val="{tokens.popleft()}"/>'
        return _element("d", dPr=signs, e=inner)
    if token in SIGNS or not token.startswith("\\"):
        return _run(SIGNS.get(token, token))
    words = token.partition("{")[2][:-1] if "{" in token else token[1:]
    return _run(re.sub(r"(?s)\\(.)", r"\1", words), "<m:rPr><m:nor/></m:rPr>")


def _group(tokens: deque[str]) -> str:
    inner = _sequence(tokens)
    tokens.popleft()
    return inner


def _bracketed(tokens: deque[str]) -> str:
    """Plain parentheses are one object too, so that a power is of the whole."""
    inner, depth = deque[str](), 1
    while depth := depth + {"(": 1, ")": -1}.get(token := tokens.popleft(), 0):
        inner.append(token)
    return _element("d", e=_sequence(inner))


def _element(kind: str, **children: str) -> str:
    inner = "".join(f"<m:{name}>{content}</m:{name}>" for name, content in children.items())
    return f"<m:{kind}>{inner}</m:{kind}>"


def _run(letters: str, style: str = "") -> str:
    font = '<w:rPr><w:rFonts w:ascii="Cambria Math" w:hAnsi="Cambria Math"/></w:rPr>'
    return f'<m:r>{style}{font}<m:t xml:space="preserve">{escape(letters)}</m:t></m:r>'
