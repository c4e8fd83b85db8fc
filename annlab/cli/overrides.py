"""Arguments as people type them become overrides in Hydra's grammar."""

import re
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString
from omegaconf import OmegaConf

from annlab.cli.arguments import key_and_text, locate, read_setting
from annlab.settings.errors import UserError
from annlab.settings.training import ModelSettings, Settings
from annlab.settings.values import pieces, read_value, unquoted

FUNCTION = re.compile(r"[a-z_]+\(.*\)")
GROUPS = ("dataset", "model", "optimizer", "split", "experiment", "sweep")
NAMING = ("dataset.", "explain.")  # their values may be any text, commas included
PLAIN = re.compile(r"(?ai)(?!(true|false|null|inf|nan)$)[a-z_][\w./-]*")
HEX = re.compile(r"__hex_((?:[0-9a-f]{2})*)")  # Hydra has no quotes for a key such as `T (°C)`


def overrides_for(argument: str, multirun: bool, roots: Container[str]) -> list[str]:
    """`roots` are the config's first keys, to which `${...}` may refer."""
    if argument.startswith("~") and "=" not in argument:
        return [f"~{_key(argument[1:], '~')[0]}"]
    key, text = key_and_text(argument.removeprefix("~"))
    mark = argument[: argument.index(key)]
    mark = mark.strip("+") if key in GROUPS else mark  # each is in the defaults list already
    place, hint = _key(key, mark)
    if key.startswith("hydra."):
        value = unquoted(text) if key.endswith("dir") else read_value(text)
        return [f"{mark}{place}={written(value)}"]
    naming = key.startswith(NAMING) and not (multirun and _is_list_of_names(key, text))
    items = [text] if naming else [item.strip() for item in pieces(text, ",") or [text]]
    if len(items) == 1 and FUNCTION.fullmatch(text) and not (naming or _is_name(key, text)):
        return [f"{mark or '++' * (hint is Ellipsis)}{place}={text}"]
    typed = [_value(key if hint and place == key else "", item, roots) for item in items]
    if key in ("experiment", "sweep"):
        typed = [each or "none" for each in typed]
    values = f"{place}={','.join(map(written, typed))}"
    if not mark and hint and any(isinstance(each, dict) for each in typed):  # replaces, not merges
        return [f"{place}=null", f"++{values}"]
    return [f"{mark or '++' * (hint is Ellipsis)}{values}"]


def _key(key: str, mark: str) -> tuple[str, Any]:
    """Hydra's key and the setting's type: `...` for an entry of a dict, None for no setting."""
    group, _, name = key.partition(".")
    if group == "model" and name and not name.startswith(("options", "_target_")):
        ours = name.partition(".")[0] in ModelSettings.__dataclass_fields__
        if mark == "+" or not ours:
            return f"model.options.{name}", None
    try:
        path, hint = locate(Settings, key)
    except UserError:  # a group, Hydra's own, or the user's; Hydra knows which
        if re.fullmatch(r"(?a)[\w./@$-]+", key):
            return key, None
        raise
    if len(path) == 3:
        return ".".join([*path[:2], path[2] if path[2].isdecimal() else _hexed(path[2])]), ...
    return key, hint


def _value(setting: str, text: str, roots: Container[str]) -> Any:
    """`${x}` refers to a value if there is an `x`, and is otherwise part of a name."""
    references = re.findall(r"\$\{([\w.]*)(:?)", text)
    if references and all(
        OmegaConf.has_resolver(name) if call else name[:1] == "." or name.split(".")[0] in roots
        for name, call in references
    ):
        return read_value(text)
    return literal(read_setting(Settings, setting, text)[1] if setting else read_value(text))


def _is_name(key: str, text: str) -> bool:
    """A column may be called `log(y)`."""
    return key.startswith(NAMING) and not re.match(
        r"(choice|range|sort|shuffle|tag|int|float|str|interval)\(", text
    )


def _is_list_of_names(key: str, text: str) -> bool:
    """In a sweep a comma parts values, unless it is prose (`Strength, MPa`) or in a file's name."""
    whole = any(item.startswith(" ") for item in pieces(text, ",") or [])
    if key in ("dataset.path", "dataset.external"):
        with suppress(OSError):  # a long list is too long for a name
            whole |= Path(text).expanduser().is_file()
    return not whole


def written(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_hexed(k)}:{written(item)}" for k, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(written, value))}]"
    if isinstance(value, str):
        return value if PLAIN.fullmatch(value) else QuotedString(value, Quote.single).with_quotes()
    return "null" if value is None else str(value).lower()


def _hexed(name: str) -> str:
    return name if PLAIN.fullmatch(name) and name.isidentifier() else f"__hex_{name.encode().hex()}"


def unhexed(text: str, spell: Any = str) -> str:
    return HEX.sub(lambda found: spell(bytes.fromhex(found[1]).decode()), text)


def literal(value: Any) -> Any:
    """`value` with each `${` escaped, so that OmegaConf takes it for text, and keys as typed."""
    if isinstance(value, dict):
        return {unhexed(k) if isinstance(k, str) else k: literal(v) for k, v in value.items()}
    if isinstance(value, list):
        return [literal(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value
