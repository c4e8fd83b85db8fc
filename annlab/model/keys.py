"""The keys under which each class's fields are stored. They are the file format, and never change.

A field is named only where it differs from its key, as `key=field`. So renaming one in the code
changes a word here, and no file. The settings are stored under the names that users type.
"""

from annlab.constraints.constraint import Constraint
from annlab.constraints.domain import Domain
from annlab.constraints.expression import Expression
from annlab.constraints.inequalities import Inequality
from annlab.constraints.knowledge import Direction, KnownValue
from annlab.data.blanks import Blanks
from annlab.data.dataset import Dataset, Grouping
from annlab.data.donors import Donors
from annlab.data.encoding import Blank, Encoding, Input
from annlab.data.filling import Filling
from annlab.data.normal import Normal
from annlab.model.calibration import Calibration, Errors, Experiments
from annlab.model.ensemble import Ensemble
from annlab.model.expansion import Expansion
from annlab.model.model import Model
from annlab.model.outlier import Outlier
from annlab.model.run import Fold, Predictions, Run
from annlab.model.scaling import Scaling

_KEYS: dict[type, str] = {
    Model: "encoding targets ensembles bounds domain calibration simulated scaled outliers "
    "target_units expansion blank_weights unmeasured known directions",
    KnownValue: "target value input at reach",
    Direction: "target input sign",
    Expansion: "derived filling",
    Filling: "codes estimated knee offset scale limits slopes intercepts donors normal",
    Normal: "mean precision",
    Donors: "rows values bonus precision doubt=fallback",
    Expression: "kind operands number name",
    Encoding: "inputs",
    Input: "name levels unit blank carried",
    Blank: "meaning typical cause levels",
    Ensemble: "family weights inputs outputs targets shares=ensemble_weights noise draws",
    Scaling: "knee offset unit=scale",
    Domain: "low high constraints anchors radius scale bands band_limits "
    "balances=inequalities sphere",
    Constraint: "left sign right places spans usual subject typical limits",
    Inequality: "direction least greatest inputs",
    Calibration: "new known experiments",
    Errors: "ratios units=clusters knots steps",
    Experiments: "places=indices settings column salt hashes",
    Outlier: "target row measured set_aside features reach",
    Run: "settings dataset model split subsets folds predictions metrics history findings command "
    "answers rivals",
    Dataset: "table x y grouping bounds row_numbers weights source simulated notes external units "
    "spreadsheet blanks unmeasured blocks",
    Blanks: "meanings cells filling carried",
    Grouping: "replicates groups labels column along description",
    Fold: "model train test",
    Predictions: "predicted lower upper",
}
KEYS = {
    kind: {word.partition("=")[0]: word.rpartition("=")[2] for word in words.split()}
    for kind, words in _KEYS.items()
}
