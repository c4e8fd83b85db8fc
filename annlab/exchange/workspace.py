"""A `network` object in a MATLAB workspace becomes a model."""

import io
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from annlab.data.encoding import Encoding, Input
from annlab.exchange.foreign import box, default_names, one_network
from annlab.model.model import Model
from annlab.model.scaling import Scaling
from annlab.settings.activations import ACTIVATIONS
from annlab.settings.errors import UserError, unknown

BY_MATLAB_NAME = {activation.matlab: name for name, activation in ACTIVATIONS.items()}
CENTRES = {"mapminmax": "ymin", "mapstd": "ymean"}  # each is (x - xoffset) * gain + its centre
RETRAIN = "and train it again, or train on its table with annlab train."


def read_workspace(raw: bytes, source: str, name: str | None) -> Model:
    variables = _variables(raw, source)
    networks = dict(found for key, value in variables.items() for found in _networks(key, value))
    if not networks:
        raise UserError(
            f"{source} holds no network from fitnet or feedforwardnet; its variables are "
            f"{', '.join(variables) or 'none'}. Save one with save('net.mat', 'net', '-v7'). For a "
            "model from fitrnet or trainnet, import a table of its weights."
        )
    if name is None and len(networks) > 1:
        raise UserError(f"{source} holds several networks. Add network={'|'.join(networks)}.")
    name = name or next(iter(networks))
    if name not in networks:
        raise unknown("network", name, networks)
    try:
        return _model(networks[name])
    except UserError as error:
        raise UserError(f"{source}: the network {name} {error}") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise UserError(
            f"{source}: the network {name} is not laid out as expected ({error}). Load it and save "
            "it again in a MATLAB from 2011 or later, or import a table of its weights."
        ) from error


def _variables(raw: bytes, source: str) -> dict[str, Any]:
    from scipy.io import loadmat

    resave = "In MATLAB, load it and run save('net.mat', 'net', '-v7')."
    if raw.startswith(b"MATLAB 7.3"):
        raise UserError(f"{source} is a v7.3 file, which annlab cannot read. {resave}")
    try:
        with warnings.catch_warnings(action="ignore"):  # about other variables, such as tables
            found = loadmat(io.BytesIO(raw), struct_as_record=False, mat_dtype=True)
    except Exception as error:  # a damaged file raises almost any kind
        raise UserError(f"{source} is cut off or not a MAT-file ({error}). {resave}") from error
    return {key: value for key, value in found.items() if not key.startswith("__")}


def _networks(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The networks in a variable, with those in structs (as the fitting app saves) and cells."""
    if hasattr(value, "IW") and hasattr(value, "layerConnect"):
        yield name, value
    elif hasattr(value, "_fieldnames"):
        for field in value._fieldnames:
            yield from _networks(f"{name}.{field}", getattr(value, field))
    elif isinstance(value, np.ndarray) and value.dtype == object:
        for place, item in enumerate(np.asarray(value).ravel("F"), 1):
            yield from _networks(f"{name}{{{place}}}" if value.size > 1 else name, item)


def _model(net: Any) -> Model:
    _check_chain(net)
    layers, activations = list[np.ndarray](), []
    for k, layer in enumerate(map(_only, net.layers.ravel())):
        link = _only(net.layerWeights[k, k - 1] if k else net.inputWeights[0, 0])
        if _numbers(link.delays).tolist() != [0]:
            raise UserError(
                "has delays, as timedelaynet and narxnet do. Put the earlier values in columns of "
                "their own, and train on that table with annlab train."
            )
        _expect(link.weightFcn, "weightFcn", ["dotprod"])
        _expect(layer.netInputFcn, "netInputFcn", ["netsum"])
        activations.append(
            BY_MATLAB_NAME[_expect(layer.transferFcn, "transferFcn", list(BY_MATLAB_NAME))]
        )
        weights = np.array(net.LW[k, k - 1] if k else net.IW[0, 0], float).T
        if not weights.size or not np.isfinite(weights).all():
            raise UserError("has no trained weights. Save it after net = train(net, x, t).")
        if layers and len(weights) != layers[-1].shape[1]:
            raise ValueError(f"layer {k + 1} does not fit the one before it")
        biases = _numbers(net.b[k, 0]) if net.biasConnect[k, 0] else np.zeros(weights.shape[1])
        layers.append(np.vstack([weights, biases]))

    entry, outlet = _only(net.inputs[0, 0]), _only(net.outputs[0, -1])
    (inputs, used), (outputs, predicted) = _processing(entry), _processing(outlet)
    # What removeconstantrows dropped comes back without weights, so that rows keep their columns.
    layers[0] = np.eye(len(used) + 1)[:, [*used, True]] @ layers[0]
    layers[-1] = layers[-1] @ np.eye(len(predicted))[predicted]
    outputs.offset[~predicted], outputs.scale[~predicted] = outlet.range[~predicted, 0], 0
    encoding = Encoding(tuple(map(Input, default_names("x", len(used)))))
    return Model(
        encoding,
        tuple(default_names("y", len(predicted))),
        [one_network(layers, activations, inputs, outputs)],
        np.full((2, len(predicted)), [[-np.inf], [np.inf]]),
        box(_numbers(entry.range[:, 0]), _numbers(entry.range[:, 1]), encoding),
    )


def _check_chain(net: Any) -> None:
    """The inputs must feed the first layer, each layer the next, and the last the outputs."""
    count = net.layers.size
    if net.inputs.size != 1 or np.triu(net.layerConnect).any():
        raise UserError(
            "has several sets of inputs, or feedback with delays, as narxnet and layrecnet do. Put "
            "all inputs and earlier values in one table, and train on it with annlab train."
        )
    found = net.inputConnect.ravel(), net.layerConnect, net.outputConnect.ravel()
    chain = np.eye(count)[0], np.eye(count, k=-1), np.eye(count)[-1]
    if not all(map(np.array_equal, found, chain)):
        raise UserError(
            "has connections that skip a layer, as cascadeforwardnet does. Make it with fitnet "
            + RETRAIN
        )


def _processing(end: Any) -> tuple[Scaling, np.ndarray]:
    """All of an input's or output's processing steps as one, and which columns they keep."""
    size = int(_only(end.size))
    offset, unit, kept = np.zeros(size), np.ones(size), np.arange(size)
    for name, step in zip(
        map(_only, end.processFcns.ravel()), map(_only, end.processSettings.ravel()), strict=True
    ):
        if _numbers(getattr(step, "no_change", 0)).any():
            continue
        if name == "removeconstantrows":
            kept = kept[_numbers(step.keep).astype(int) - 1]
        elif name in CENTRES:
            gain, centre = _numbers(step.gain), _numbers(getattr(step, CENTRES[name]))
            offset[kept] += unit[kept] * (_numbers(step.xoffset) - centre / gain)
            unit[kept] /= gain
        else:
            raise UserError(
                f"has the processing step {name}, which annlab cannot represent. Take it out of "
                f"processFcns {RETRAIN}"
            )
    return Scaling(np.zeros(size), offset, unit), np.isin(np.arange(size), kept)


def _expect(value: Any, field: str, known: list[str]) -> str:
    if (name := str(_only(value))) not in known:
        raise UserError(
            f"has the {field} {name}, which annlab cannot represent. Set it to "
            f"{' or '.join(known)} {RETRAIN}"
        )
    return name


def _only(value: Any) -> Any:
    """What MATLAB's arrays of one element hold."""
    while isinstance(value, np.ndarray):
        value = value.item()
    return value


def _numbers(value: Any) -> np.ndarray:
    return np.array(value, float).ravel()
