"""A model as an ONNX graph in float64, whose inputs and outputs are the table's columns."""

import ast
from math import log, pi
from typing import Any

import numpy as np

from annlab.data.encoding import BLANK, Input
from annlab.exchange.operations import Column, Distance, Layer, Map, Share
from annlab.exchange.source import about
from annlab.exchange.steps import steps_of
from annlab.model.model import Model
from annlab.settings.errors import UserError

try:
    from onnx import TensorProto, helper, numpy_helper
except ImportError as error:
    raise UserError("format=onnx needs the onnx package. Run: pip install onnx") from error

OPERATORS = {ast.Add: "Add", ast.Sub: "Sub", ast.Mult: "Mul", ast.Div: "Div", ast.USub: "Neg"}
# ONNX Runtime has Asinh, Sinh, Cos and Tan only in float32.
EXPANDED = {
    "ln": "log(x)",
    "log10": f"log(x) / {log(10)}",
    "cos": f"sin(x + {pi / 2})",
    "tan": "sin(x) / cos(x)",
    "asinh": "sign(x) * log(abs(x) + sqrt(x * x + 1))",
    "sinh": "(exp(x) - exp(-x)) / 2",
}


class Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        own = f"annlab/node/{len(self.nodes)}"  # ONNX Runtime 1.19 cannot fuse nameless nodes
        self.nodes.append(helper.make_node(operator, inputs, [name or own], own, **attributes))
        return name or own

    def constant(self, values: Any, dtype: type = np.float64) -> str:
        name = f"annlab/constant/{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def formula(self, part: Any, names: dict[str, str]) -> str:
        """`part` is a formula, or a branch of its syntax tree."""
        match part:
            case str():
                return self.formula(ast.parse(part, mode="eval").body, names)
            case ast.Name(id=name):
                return names[name]
            case ast.Constant(value=value):
                return self.constant(value)
            case ast.Call(func=ast.Name(id=name), args=[only]) if name in EXPANDED:
                return self.formula(EXPANDED[name], {"x": self.formula(only, names)})
            case ast.Call(func=ast.Name(id=name), args=operands):
                operator = name.title()
            case ast.BinOp():
                operator, operands = OPERATORS[type(part.op)], [part.left, part.right]
            case _:
                operator, operands = OPERATORS[type(part.op)], [part.operand]
        return self.node(operator, *(self.formula(each, names) for each in operands))

    def map(self, step: Map, variables: dict[str, str]) -> str:
        source = variables[step.source]
        names = variables | {"x": source}
        names |= {name: self.constant(values) for name, values in step.padded.items()}
        result = self.formula(step.formula, names)
        if step.whole:
            return result
        return self.node("Where", self.constant(step.chosen, bool), result, source)

    def distance(self, step: Distance, source: str) -> str:
        """|p - c|^2 = |p|^2 - 2 p.c + |c|^2 needs no array of rows x inputs x centres."""
        centres = step.centres * step.stretch[:, None]
        points = self.node("Mul", source, self.constant(step.stretch))
        own = self.node("ReduceSumSquare", points, axes=[1])
        rest = self.node("Gemm", points, *map(self.constant, (-2 * centres, (centres**2).sum(0))))
        return self.formula("sqrt(max(own + rest, 0))", {"own": own, "rest": rest})

    def column(self, step: Column, variables: dict[str, str]) -> tuple[str, str]:
        """The step's result, and the column that it computed."""
        names = {
            f"{name}_{place}": self.node(
                "Gather", variables[name], self.constant([place], np.int64), axis=1
            )
            for name, place in step.reads.values()
        }
        values = self.formula(step.written("{}_{}".format, {"^": "pow({}, {})"}), names)
        values = self.node("Add", variables["zero"], values)
        before, after = (
            self.node("Slice", variables[step.source], *(self.constant([k], np.int64) for k in cut))
            for cut in ((0, step.column, 1), (step.column + 1, 2**31, 1))
        )
        return self.node("Concat", before, values, after, axis=1), values

    def feature(self, column: Input) -> str:
        """(rows, width) from an input's (rows,). An unknown category gives NaN.

        A blank is NaN, or "" for a category.
        """
        name, levels = column.name, column.levels
        if column.blank:
            blank = self.node("Not", self.node("Equal", name, name))
            name = self.node("Where", blank, self.constant(column.blank.code), name)
        keys = {level: place for place, level in enumerate(levels)}
        keys |= {"": keys[BLANK]} if BLANK in keys else {}
        if not levels:
            return self.node("Unsqueeze", name, self.constant([1], np.int64))
        codes = self.node(
            "LabelEncoder",
            name,
            domain="ai.onnx.ml",
            keys_strings=list(keys),
            values_int64s=list(keys.values()),
            default_int64=len(levels),
        )
        one_hot = np.vstack([np.eye(len(levels)), np.full(len(levels), np.nan)])
        return self.node("Gather", self.constant(one_hot), codes)


def onnx_bytes(model: Model) -> bytes:
    graph, inputs, count = Graph(), model.encoding.inputs, len(model.targets)
    features = graph.node("Concat", *map(graph.feature, inputs), axis=1)
    # A graph cannot raise an error, and Min, Max and Tanh may turn NaN or infinity into a number.
    # x - x is 0, or NaN where x is not finite.
    zeros = graph.node("Sub", features, features)
    spoiled = graph.node("ReduceSum", zeros, graph.constant([1], np.int64))
    total = graph.node("Add", spoiled, graph.constant(np.zeros(count)))
    variables = {"features": features, "zero": spoiled, "total": total}
    for step in steps_of(model):
        source = variables[step.source]
        if isinstance(step, Layer):
            result = graph.node(
                "Gemm", source, graph.constant(step.weights), graph.constant(step.biases)
            )
        elif isinstance(step, Distance):
            result = graph.distance(step, source)
        elif isinstance(step, Column):
            result, values = graph.column(step, variables)
            spoiled = graph.node("Add", spoiled, graph.node("Sub", values, values))
        elif isinstance(step, Share):
            part = graph.node(
                "MatMul", source, graph.constant(step.share * np.eye(count)[step.columns])
            )
            result = graph.node("Add", variables[step.result], part)
        else:
            result = graph.map(step, variables)
        variables[step.result] = result

    total = graph.node("Add", variables["total"], spoiled)
    for place, target in enumerate(model.targets):
        graph.node("Gather", total, graph.constant(place, np.int64), name=target, axis=1)

    def column(name: str, text: bool = False) -> Any:
        kind = TensorProto.STRING if text else TensorProto.DOUBLE
        return helper.make_tensor_value_info(name, kind, ["rows"])

    ends = [column(c.name, bool(c.levels)) for c in inputs], list(map(column, model.targets))
    return helper.make_model(
        helper.make_graph(graph.nodes, "annlab", *ends, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 2)],
        ir_version=8,  # the oldest for these operators, so that old runtimes open it
        producer_name="annlab",
        doc_string=" ".join(about(model)),
    ).SerializeToString()
