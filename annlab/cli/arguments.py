"""`key=value` arguments become the fields of a settings dataclass."""

from collections.abc import Iterator
from dataclasses import MISSING, dataclass, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from annlab.settings.errors import UserError, unknown
from annlab.settings.values import read_value, unquoted

Parsed = TypeVar("Parsed")
WANTED = {bool: "true or false", int: "a whole number", float: "a number", dict: "{name:value}"}


@dataclass
class Module:
    """A user's class, which is imported only if it is named again, as `model._target_`."""

    _target_: str | None = None


def parse(kind: type[Parsed], arguments: list[str]) -> Parsed:
    """An instance of the dataclass `kind`. A field without a default must be given."""
    given: dict[str, Any] = {}
    for argument in arguments:
        path, value = read_setting(kind, *key_and_text(argument))
        place = given
        for name in path[:-1]:
            place[name] = place.get(name) or {}
            place = place[name]
        place[path[-1]] = value
    return _built(kind, given)


def key_and_text(argument: str) -> tuple[str, str]:
    key, equals, text = argument.partition("=")
    if key.endswith(".") and "=" in text:  # the name starts with that =, as in factors.=a=[1,2]
        name, equals, text = text.partition("=")
        key += f"={name}"
    if not (key and equals):
        raise UserError(
            f"Expected key=value, but found {argument!r}. Put no space around the =, and put "
            'quotes around an argument with spaces, as in "key=two words". --help lists the keys.'
        )
    return key.lstrip("+"), text  # Hydra's mark for a new key is allowed, and never needed


def read_setting(kind: Any, key: str, text: str) -> tuple[list[str], Any]:
    """The path of fields that `key` names, and `text` as a value of that field's type."""
    path, hint = locate(kind, key)
    kinds, value = _kinds(hint), read_value(text)
    if not text.strip():
        raise UserError(f"{key}= has no value. Type one after the =, with no space between.")
    if Any in kinds or (type(value) in kinds and not isinstance(value, str)):
        return path, value
    if str in kinds:
        return path, unquoted(text)
    if float in kinds and type(value) is int:
        return path, float(value)
    wanted = " or ".join(WANTED.get(each, "null") for each in kinds if each is not NoneType)
    raise UserError(f"{key} needs {wanted}, but got {text!r}.")


def locate(kind: Any, key: str) -> tuple[list[str], Any]:
    """The path to a setting, and its type. The rest of the key after a dict is one name in it."""
    path: list[str] = []
    hint, rest = kind, key
    while is_dataclass(hint):
        name, _, rest = rest.partition(".")
        hints = get_type_hints(hint)
        if name not in hints:
            raise _unknown_key(kind, key, path, hint)
        path.append(name)
        hint = hints[name]
    if not rest:
        return path, hint
    if {Any, dict}.intersection(_kinds(hint)):
        return [*path, unquoted(rest)], Any
    raise unknown("setting", key, [".".join(path)])


def _kinds(hint: Any) -> list[Any]:
    """`dict[str, int] | None` is [dict, NoneType]."""
    options = get_args(hint) if isinstance(hint, UnionType) else [hint]
    return [get_origin(each) or each for each in options]


def _keys(kind: Any) -> Iterator[str]:
    for name, hint in get_type_hints(kind).items():
        yield from (f"{name}.{key}" for key in _keys(hint)) if is_dataclass(hint) else [name]


def _unknown_key(kind: Any, key: str, path: list[str], parent: Any) -> UserError:
    keys, last = list(_keys(kind)), key.rpartition(".")[2].lstrip("-")
    if elsewhere := [each for each in keys if each.rpartition(".")[2] == last]:
        return UserError(f"Unknown setting {key!r}. Did you mean {' or '.join(elsewhere)}?")
    typed = ".".join(key.split(".")[: len(path) + 1])
    return unknown("setting", typed, [".".join([*path, field.name]) for field in fields(parent)])


def _built(kind: Any, given: dict[str, Any]) -> Any:
    hints = get_type_hints(kind)
    for field in fields(kind):
        if is_dataclass(hints[field.name]):
            given[field.name] = _built(hints[field.name], given.get(field.name, {}))
        elif field.name not in given and field.default is field.default_factory is MISSING:
            raise UserError(f"{field.name} is needed. Add {field.name}=..., or see --help.")
    return kind(**given)
