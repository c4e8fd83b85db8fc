"""Imports run one way: a package uses only those before it."""

import ast
from pathlib import Path

import annlab

LAYERS = [
    *("settings", "io", "data", "constraints", "surface", "nn", "optim", "model", "fitting"),
    "validation",
    *(
        "explain",
        "design",
        "exchange",
        "report",
        "api",
        "estimator",
        "app",
        "cli",
        "__main__",
        "__init__",
    ),
]
ROOT = Path(annlab.__file__).parent


def imports():
    for path in ROOT.rglob("*.py"):
        package = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield package, path.name, node.module
            elif isinstance(node, ast.Import):
                yield from ((package, path.name, alias.name) for alias in node.names)


def test_imports_run_one_way():
    ours = [(*where, module.split(".")[1]) for *where, module in imports() if "annlab." in module]
    assert len(ours) > 100
    assert [each for each in ours if LAYERS.index(each[2]) > LAYERS.index(each[0])] == []


def test_who_may_know_torch_and_hydra():
    def users(library):
        return {package for package, _, module in imports() if module.startswith(library)}

    assert users("torch").isdisjoint({"settings", "io", "data", "constraints", "surface"})
    assert users("hydra") == {"cli"}
    assert not users("hydra._internal")
