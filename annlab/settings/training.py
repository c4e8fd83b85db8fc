"""The settings of a run. Each default stands here once, for Hydra and the Python API alike."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from annlab.settings.activations import activation_name
from annlab.settings.checks import check_between, check_one_of, check_seed, whole_number
from annlab.settings.choices import FAMILIES, OPTIMIZERS
from annlab.settings.dataset import DatasetSettings
from annlab.settings.errors import UserError
from annlab.settings.explain import ExplainSettings

SPLITS = ("auto", "kfold", "holdout", "matlab", "none")


@dataclass
class ModelSettings:
    name: str = "auto"  # the family
    hidden: Any = "auto"  # `auto`, the units of one layer, or a list of layers
    activation: Any = "tanh"  # one name, or one for each hidden layer
    output_activation: str = "linear"
    members: Any = "auto"  # networks averaged in the model
    scaling: str = "standard"
    transform: str = "auto"
    effort: float = 1.0  # multiplies the time that `auto` may spend
    shared: bool = False  # one network for all targets, instead of networks for each
    outliers: str = "auto"  # `keep` fits every value
    replicates: str = "auto"  # rows with equal inputs are fitted as their `mean`, or `separate`
    reduce: Any = False  # remove a response surface's terms with p above this; true is 0.05
    _target_: Any = None  # for the family `module`: the user's class, or its dotted name
    options: dict[str, Any] = field(default_factory=dict)  # keywords for the family's class

    @property
    def layers(self) -> tuple[int, ...] | None:
        """The hidden layers' units, or None if they are to be chosen."""
        if isinstance(self.hidden, str) and self.hidden == "auto":
            return None
        many = isinstance(self.hidden, Iterable) and not isinstance(self.hidden, str)
        units = self.hidden if many else [self.hidden]
        return tuple(
            whole_number("model.hidden", count, 1, "auto, 19 or [15,10]") for count in units
        )

    @property
    def alpha(self) -> float | None:
        """The p above which a response surface's terms are removed, if they are."""
        if self.reduce is None or self.reduce in (False, True):
            return 0.05 if self.reduce else None
        if not isinstance(self.reduce, Real) or not 0 < float(self.reduce) < 1:
            raise UserError(
                f"model.reduce is {self.reduce!r}. Give true, false, or the p-value above which a "
                "term is removed, such as 0.1."
            )
        return float(self.reduce)

    def activations(self, depth: int) -> tuple[str, ...]:
        """One for each of `depth` hidden layers, then the output's."""
        many = isinstance(self.activation, list | tuple)
        names = list(self.activation) if many else [self.activation] * depth
        if len(names) != depth:
            raise UserError(
                f"model.activation names {len(names)} layers. Give model.hidden as many, or name "
                "one activation for all."
            )
        return tuple(activation_name(str(name)) for name in [*names, self.output_activation])

    def check(self) -> None:
        check_one_of("model", self.name, tuple(FAMILIES))
        if (self.name == "module") != (self._target_ is not None):
            raise UserError(
                "model=module and model._target_ go together, as in: model=module "
                "model._target_=my_package.MyNet"
            )
        if self.name not in ("auto", "mlp"):
            for key in ("hidden", "activation", "output_activation"):
                if getattr(self, key) != getattr(ModelSettings, key):
                    raise UserError(
                        f"model.{key} is for model=mlp, not {self.name}. Leave one out."
                    )
        if self.alpha and self.shared:
            raise UserError("model.reduce gives each target its own terms. Leave out model.shared.")
        check_one_of("model.replicates", self.replicates, ("auto", "mean", "separate"))
        self.activations(1 if self.layers is None else len(self.layers))
        if self.members != "auto":
            whole_number("model.members", self.members, 1, "auto or 10")
        check_one_of("model.scaling", self.scaling, ("standard", "minmax", "unit"))
        check_one_of("model.transform", self.transform, ("auto", "none"))
        check_one_of("model.outliers", self.outliers, ("auto", "keep"))
        check_between("model.effort", self.effort, 0.01, 1000)


@dataclass
class OptimizerSettings:
    name: str = "bayes"
    max_epochs: int | None = None  # 1000; `bayes` sets its own from the effort
    max_fail: int = 6
    goal: float = 0.0  # a mean squared error on the training rows, in the target's units
    learning_rate: float = 0.01  # of `adam`

    def check(self) -> None:
        check_one_of("optimizer", self.name, tuple(OPTIMIZERS))
        if self.max_epochs is not None:
            whole_number("optimizer.max_epochs", self.max_epochs, 0, "1000")
        whole_number("optimizer.max_fail", self.max_fail, 1, "6")
        check_between("optimizer.goal", self.goal, 0, float("inf"))
        check_between("optimizer.learning_rate", self.learning_rate, 1e-9, 10)


@dataclass
class SplitSettings:
    name: str = "auto"
    folds: int = 5
    validation: float = 0.15
    test: float = 0.15
    scramble: bool = False  # also score the model on shuffled targets, which it should fail

    def check(self) -> None:
        check_one_of("split", self.name, SPLITS)
        whole_number("split.folds", self.folds, 2, "5")
        check_between("split.validation", self.validation, 0, 0.9)
        check_between("split.test", self.test, 0, 0.9)
        check_between("split.validation + split.test", self.validation + self.test, 0, 0.9)


@dataclass
class Settings:
    dataset: DatasetSettings = field(default_factory=DatasetSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    optimizer: OptimizerSettings = field(default_factory=OptimizerSettings)
    split: SplitSettings = field(default_factory=SplitSettings)
    explain: ExplainSettings = field(default_factory=ExplainSettings)
    seed: int = 0
    repeats: int = 1
    device: str = "auto"
    report: bool = True

    def check(self) -> None:
        for part in (self.model, self.optimizer, self.split, self.explain):
            part.check()
        check_seed(self.seed)
        check_between("seed", self.seed, 0, 2**31)
        whole_number("repeats", self.repeats, 1, "3")
        check_between("repeats", self.repeats, 1, 10_000)
        check_one_of("device", self.device, ("auto", "cpu", "cuda"))
