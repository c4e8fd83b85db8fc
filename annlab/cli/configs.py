"""Where Hydra finds its files, and how what it composes becomes checked settings."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, make_dataclass
from io import StringIO
from pathlib import Path
from typing import Any, ClassVar

import yaml
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.config_store import ConfigStore
from hydra.core.object_type import ObjectType
from hydra.errors import HydraException, MissingConfigException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import InterpolationResolutionError, OmegaConfBaseException

from annlab.cli.arguments import locate
from annlab.cli.overrides import literal
from annlab.settings.choices import FAMILIES, OPTIMIZERS
from annlab.settings.errors import UserError, unknown
from annlab.settings.training import ModelSettings, Settings
from annlab.settings.values import read_value

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the folder inside the package; a checkout holds it beside.
SHIPPED = next(
    path for path in (_PACKAGE / "configs", _PACKAGE.parent / "configs") if path.is_dir()
)
KEYS, MODEL_KEYS = {*Settings.__dataclass_fields__}, {*ModelSettings.__dataclass_fields__}
PLUGINS = ("joblib", "submitit", "optuna")
# `~key` cannot delete a dataclass's field, so the sections are dicts until `settings_of`.
_ROOT = make_dataclass("Settings", [(key, Any) for key in Settings.__dataclass_fields__])
ConfigStore.instance().store("settings", _ROOT(**asdict(Settings())))


class WordsAsTyped(ConfigSource):
    """A folder of files in which a word that is text on the command line is text too.

    YAML alone reads NO and off as false, 010 as 8 and 1:30 as 90.
    """

    @staticmethod
    def scheme() -> str:
        return "annlab"

    def load_config(self, config_path: str) -> ConfigResult:
        path, (group, _, name) = self._file(config_path), config_path.partition("/")
        implied = (
            f"name: {name.removesuffix('.yaml')}" if self._names(group) else "# @package _global_"
        )
        stream = StringIO(text := path.read_text("utf-8") if path.is_file() else implied)
        stream.name = str(path)  # for the message on a mistake
        events = [*yaml.parse(stream)]
        for event in events:
            word = isinstance(event, yaml.ScalarEvent) and re.match(r"[-+]?\w", event.value)
            if word and isinstance(read_value(event.value), str):
                event.implicit = (False, event.tag is None)  # it is written in quotes
        config: Any = OmegaConf.create(yaml.emit(events))
        header = self._get_header_dict(text)
        if group == "model" and not header["package"]:  # other keys are for the family's class
            ours = MODEL_KEYS - ({"hidden", "activation"} if "_target_" in config else set())
            values: Any = OmegaConf.to_container(config)
            for key in [key for key in values if key not in {*ours, "defaults"}]:
                values.setdefault("options", {})[key] = values.pop(key)
            config = OmegaConf.create(values)
        return ConfigResult(self.provider, self.full_path(), config, header)

    def available(self) -> bool:
        return self.is_group("")

    def is_group(self, config_path: str) -> bool:
        return Path(self.path, config_path).is_dir()

    def is_config(self, config_path: str) -> bool:
        group, _, name = config_path.removesuffix(".yaml").partition("/")
        none = group in ("experiment", "sweep") and name == "none"
        return none or name in self._names(group) or self._file(config_path).is_file()

    def _file(self, config_path: str) -> Path:
        return Path(self.path, config_path.removesuffix(".yaml") + ".yaml")

    def _names(self, group: str) -> dict[str, str]:
        """These need no file."""
        tables = {"model": FAMILIES, "optimizer": OPTIMIZERS} if Path(self.path) == SHIPPED else {}
        return tables.get(group, {})

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        folder = Path(self.path, config_path)
        groups = {path.name for path in folder.iterdir() if path.is_dir()}
        files = {path.stem for path in folder.glob("*.yaml")} | {*self._names(config_path)}
        found = {ObjectType.GROUP: groups, ObjectType.CONFIG: files, None: groups | files}
        return sorted(found[results_filter])


class OwnConfigs(SearchPathPlugin):
    """A user's own files are found before the shipped ones."""

    folders: ClassVar[list[Path]] = []

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in self.folders:
            search_path.append("annlab", f"annlab://{folder}")


def settings_of(config: DictConfig) -> Settings:
    """Checked, so that a mistake is answered before any work. A deleted key has its default."""
    values: Any = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    values = literal(OmegaConf.to_container(values, resolve=True, throw_on_missing=True))
    model = values.get("model", {})
    if model.get("name") != "module":  # there `+model.hidden` is the class's own
        model |= {
            key: model["options"].pop(key) for key in MODEL_KEYS & {*model.get("options", ())}
        }
    ours = {key: value for key, value in values.items() if key in KEYS}
    settings: Any = OmegaConf.to_object(OmegaConf.merge(Settings, ours))
    settings.check()
    return settings


@contextmanager
def explained() -> Iterator[None]:
    """Hydra's and OmegaConf's errors become the user's."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError) as error:
        if isinstance(error, MissingConfigException) and error.options:
            raise _no_file(str(error.missing_cfg_file), [*error.options]) from None
        inner = error.__cause__ or error.__context__
        wrapped = isinstance(error, HydraException) and not hasattr(error, "override")
        cause = inner if wrapped and inner else error
        where = "".join(re.findall(r"^In '.*?': ", str(error)))
        message = str(cause).partition("    full_key")[0].partition("\nConfig search")[0].strip()
        typed = re.match(r"Could not override '(.*)'", str(error))
        key = typed[1].replace(".options.", ".") if typed else getattr(cause, "full_key", "") or ""
        try:
            if key and not key.startswith("hydra") and key not in KEYS:
                locate(Settings, key.partition("[")[0])
        except UserError as mistyped:
            raise UserError(f"{where}{mistyped}") from None
        if isinstance(cause, InterpolationResolutionError):
            message += r". If ${...} is part of a name, write \${...}."
        if isinstance(cause, UnicodeDecodeError):
            message = "A config file is not UTF-8 text. Save it as UTF-8."
        raise UserError(f"{where}{key and f'{key}: '}{message}") from None


def _no_file(path: str, options: list[str]) -> UserError:
    group, name = re.findall(r"(hydra/\w+|[^/]*)/?(.*)", path)[0]
    if group == "dataset" and Path(name).suffix:
        return UserError(f'dataset= names a config. For a file, type dataset.path="{name}".')
    if group.startswith("hydra/") and (plugin := name.partition("_")[0]) in PLUGINS:
        return UserError(f"{group}={name} needs a plugin: pip install hydra-{plugin}-{group[6:]}")
    return unknown(group, name, options)
