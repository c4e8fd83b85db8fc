"""Hydra composes the files that the arguments choose, and the other arguments are set on top."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, cast

import hydra
import yaml
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.core.config_search_path import ConfigSearchPath, SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import InterpolationResolutionError, OmegaConfBaseException

from annlab.cli.arguments import locate, read_setting
from annlab.cli.values import read_value, unquoted
from annlab.settings.errors import UserError, unknown
from annlab.settings.training import Settings

GROUPS = ("dataset", "model", "optimizer", "split", "experiment", "sweep")
EXTRAS = {"joblib": "joblib", "submitit": "submitit", "slurm": "submitit"}  # Hydra's launchers
_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the folder inside the package; a checkout holds it beside.
SHIPPED = next(
    path for path in (_PACKAGE / "configs", _PACKAGE.parent / "configs") if path.is_dir()
)
ConfigStore.instance().store("settings", Settings)


class WordsAsTyped(FileConfigSource):
    """A word that is text on the command line is text in a file.

    YAML alone reads NO and off as false, 010 as 8 and 1:30 as 90. A setting that is true or false
    still takes yes and no, since OmegaConf converts them.
    """

    @staticmethod
    def scheme() -> str:
        return "annlab"

    def load_config(self, config_path: str) -> ConfigResult:
        found = super().load_config(config_path)  # names the line of any mistake
        text = Path(self.path, self._normalize_file_name(config_path)).read_text("utf-8")
        events = list(yaml.parse(text))
        for event in events:
            word = isinstance(event, yaml.ScalarEvent) and re.match(r"[-+]?\w", event.value)
            if word and isinstance(read_value(event.value), str):
                event.implicit = (False, event.tag is None)  # it is written in quotes
        found.config = OmegaConf.create(yaml.emit(events))
        return found


class OwnConfigs(SearchPathPlugin):
    """A user's own files are found before the shipped ones."""

    folders: ClassVar[list[Path]] = []

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in self.folders:
            search_path.prepend("user", f"annlab://{folder}", SearchPathQuery(provider="main"))


@contextmanager
def open_configs(folder: str | None = None) -> Iterator["Configs"]:
    """The files in `folder`, then those in ./configs, then the shipped ones."""
    if folder and not Path(folder).is_dir():
        raise UserError(f"--config-dir names {folder}, which is not a folder.")
    own = [Path(each).resolve() for each in (folder, "configs") if each and Path(each).is_dir()]
    OwnConfigs.folders = [*own, SHIPPED]  # in a checkout, users add their files to it
    Plugins.instance().register(WordsAsTyped)
    Plugins.instance().register(OwnConfigs)
    base = {"version_base": "1.3"} if hydra.__version__.startswith("1.3") else {}
    with hydra.initialize_config_dir(str(SHIPPED), job_name="annlab", **base), _explained():
        yield Configs()


class Configs:
    """Arguments are dicts from key to text, in the order in which they were typed."""

    def __init__(self) -> None:
        self.loader = GlobalHydra.instance().config_loader()
        self._options = cache(self.loader.get_group_options)
        self._composed: dict[tuple[str, ...], DictConfig] = {}

    def chosen(self, arguments: dict[str, str]) -> DictConfig:
        """The files alone. That is the slow step, so a sweep's jobs share it."""
        choices = tuple(
            f"{key}={quoted(unquoted(text))}"
            for key, text in arguments.items()
            if is_group(key) and self._names_file(key, unquoted(text))
        )
        if choices not in self._composed:
            self._composed[choices] = hydra.compose("annlab", list(choices), True)
        return self._composed[choices]

    def config(self, arguments: dict[str, str]) -> DictConfig:
        """The files and the values. It holds until the next call with the same files."""
        config = self.chosen(arguments)
        for key, text in arguments.items():
            if key.startswith("hydra."):  # `${now:...}` keeps its meaning in these
                value = unquoted(text) if key.endswith("dir") else read_value(text)
                _set(config, key.split("."), value)
            elif not is_group(key):
                path, value = read_setting(Settings, key, text)
                _set(config, path, literal(value))
        return config

    def _names_file(self, group: str, name: str) -> bool:
        options = self._options(group)
        if name in options:
            return True
        if name in ("none", "null") and group in ("experiment", "sweep"):
            return False
        if group == "dataset" and Path(name).suffix and not name.endswith(".yaml"):
            raise UserError(f'dataset= names a config. For a file, type dataset.path="{name}".')
        if group == "hydra/launcher" and (extra := EXTRAS.get(name.partition("_")[0])):
            raise UserError(f"{group}={name} needs a plugin: pip install hydra-{extra}-launcher")
        raise unknown(group, name, options)


def is_group(key: str) -> bool:
    return key in GROUPS or key.startswith("hydra/")


def settings_of(config: DictConfig) -> Settings:
    """Checked, so that a mistake is answered before any work."""
    parts = {
        key: OmegaConf.to_object(value) if isinstance(value, DictConfig) else value
        for key, value in config.items()
        if key != "hydra"
    }
    settings = Settings(**cast(dict[str, Any], parts))
    settings.check()
    settings.explain.check()
    return settings


def literal(value: Any) -> Any:
    """`value` with each `${` escaped, so that OmegaConf takes it for text."""
    if isinstance(value, dict):
        return {key: literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [literal(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def quoted(text: str) -> str:
    """`text` as one value in Hydra's grammar."""
    return QuotedString(text, Quote.single).with_quotes()


def _set(config: Any, path: list[str], value: Any) -> None:
    """Step by step, since a column's name may hold dots and brackets."""
    for name in path[:-1]:
        if not isinstance(config[name], DictConfig):
            config[name] = {}
        config = config[name]
    if OmegaConf.get_type(config) is dict:  # any name may be added to a plain dict
        OmegaConf.set_struct(config, False)
    config[path[-1]] = value


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError) as error:
        inner = error.__cause__ or error.__context__
        cause = inner if isinstance(error, HydraException) and inner else error
        where = "".join(re.findall(r"^In '.*?': ", str(error)))
        message = str(cause).partition("    full_key")[0].partition("\nConfig search")[0].strip()
        key = str(getattr(cause, "full_key", None) or "")
        try:
            if key and not key.startswith("hydra"):
                locate(Settings, key.partition("[")[0])
        except UserError as mistyped:
            raise UserError(f"{where}{mistyped}") from None
        if isinstance(cause, InterpolationResolutionError):
            message += r". If ${...} is part of a name, write \${...} in the file."
        if isinstance(cause, UnicodeDecodeError):
            message = "A config file is not UTF-8 text. Save it as UTF-8."
        raise UserError(f"{where}{key and f'{key}: '}{message}") from None
