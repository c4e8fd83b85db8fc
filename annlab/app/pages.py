"""The pages. Each has an address that says all that it shows, so Back and reloading work."""

from contextlib import suppress
from itertools import count, repeat
from pathlib import PurePosixPath
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from annlab.app.choices import ROLES, Choices
from annlab.app.grid import Grid
from annlab.app.jobs import Job
from annlab.app.preview import Preview
from annlab.app.runs import differing_settings, scored_alike
from annlab.app.workspace import OUTPUTS, UPLOADS
from annlab.io.limits import LIMITS
from annlab.io.read import read_rows
from annlab.report.labels import fixed, number
from annlab.settings.errors import UserError
from annlab.settings.exchange import MOST_CONFIRMATIONS, SUFFIXES
from annlab.settings.plan import KINDS
from annlab.settings.shell import command_line

TABS = {
    "report": "Report",
    "try": "Try",
    "predict": "Predict",
    "optimize": "Optimize",
    "suggest": "Suggest",
    "export": "Export",
}
ONLY_PROFILER = (
    "<style>body{padding-top:1rem;max-width:74rem}body>:not(.profiler){display:none}</style>"
)

TEMPLATES = Environment(
    loader=PackageLoader("annlab.app"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
TEMPLATES.globals |= {"TABS": TABS, "SUFFIXES": SUFFIXES, "KINDS": KINDS, "LIMITS": LIMITS}
TEMPLATES.filters |= {
    "number": number,
    "fixed": fixed,
    "file": lambda path: PurePosixPath(path).name,
    "when": lambda time: f"{time.day} {time:%b %Y, %H:%M}",
}


def home(request: Request) -> Response:
    workspace = request.app.state.workspace
    return _page(request, "home", runs=workspace.runs()[:3], files=workspace.uploads()[:6])


def table(request: Request) -> Response:
    query, state = request.query_params, request.app.state
    preview = Preview.of(state.workspace, Choices.of(query.multi_items()))
    role, _, column = query.get("role", "").partition(":")
    if target := query.get("for"):
        changed = preview.settled.with_direction(target, column, role)
        return RedirectResponse(state.base + changed.address, 303)
    if role in ROLES and preview.rows and column in preview.rows.table:
        return RedirectResponse(state.base + preview.changed(column, role).address, 303)
    grid = preview.rows and Grid.of(preview.rows.table, preview.rows.numbers)
    command = preview.dataset and command_line(["annlab", *preview.settled.words()])
    return _page(request, "table", preview=preview, grid=grid, command=command)


def runs(request: Request) -> Response:
    state = request.app.state
    return _page(request, "runs", runs=state.workspace.runs(), jobs=state.jobs.all())


def compare(request: Request) -> Response:
    chosen = [request.app.state.workspace.run(path) for path in request.query_params.getlist("run")]
    if len(chosen) < 2:
        raise UserError("Tick two or more runs to compare.")
    targets = dict.fromkeys(name for each in chosen for name in each.scores)
    content: dict[str, Any] = {
        "settings": differing_settings(chosen),
        "alike": scored_alike(chosen),
    }
    return _page(request, "compare", runs=chosen, targets=targets, **content)


def run(request: Request) -> Response:
    workspace, tab = request.app.state.workspace, request.path_params["tab"]
    if tab not in TABS:
        raise HTTPException(404)
    saved = workspace.run(request.query_params.get("run", ""))
    content: dict[str, Any] = {"run": saved, "tab": tab}
    if tab in ("predict", "optimize", "suggest"):
        content["targets"], content["inputs"] = saved.quantities()
    if path := request.query_params.get("path"):
        content["choices"] = choices = Choices.of(request.query_params.multi_items())
        try:
            rows = read_rows(workspace.find(path, UPLOADS), **choices.reading(), whole=True)
            content["grid"] = Grid.of(rows.table, rows.numbers)
        except UserError as error:
            content["error"] = error
    return _page(request, {"try": "report", "suggest": "optimize"}.get(tab, tab), **content)


def profiler(request: Request) -> Response:
    """The report, with all but its live model hidden."""
    path = f"{request.query_params.get('run')}/report.html"
    report = request.app.state.workspace.find(path, OUTPUTS).read_text("utf-8", "replace")
    if 'class="profiler"' not in report:
        return HTMLResponse("<p style='font-family:sans-serif'>This report has no live model.")
    return HTMLResponse(report + ONLY_PROFILER)


def design(request: Request) -> Response:
    return _page(request, "design")


def job(request: Request) -> Response:
    state = request.app.state
    found: Job = state.jobs.get(request.path_params["number"])
    saved = None
    with suppress(UserError):
        saved = state.workspace.run(found.run)
    if saved and found.state == "done" and found.verb in ("train", "explain"):
        report = request.url.replace(path=f"{state.base}run/report")
        return RedirectResponse(report.replace_query_params(run=saved.path), 303)
    output = found.setting("output") if found.state == "done" else ""
    grid = None
    if output and found.verb != "export":
        file = state.workspace.find(output, OUTPUTS)
        cells = pd.read_excel(file, engine="calamine", dtype=object, keep_default_na=False)
        rows = cells.mask(cells == "").infer_objects()
        ends = ("_predicted", "_lower", "_upper", "_error", "chance", "desirability")
        ranks = count(1) if found.words[0] == "optimize" else repeat("")
        grid = Grid.of(rows, ranks, [name for name in rows if name.endswith(ends)])
    measured = grid and saved and any(f"{name}_error" in grid.names for name in saved.scores)
    confirmed = grid and measured and grid.total <= MOST_CONFIRMATIONS
    content: dict[str, Any] = {"output": output, "grid": grid, "confirmed": confirmed}
    return _page(request, "job", job=found, run=saved, tab=found.verb, **content)


def progress(request: Request) -> Response:
    found: Job = request.app.state.jobs.get(request.path_params["number"])
    line, percent = found.progress
    content = {"line": line, "percent": percent, "printed": found.printed}
    return JSONResponse({"running": found.state == "running", **content})


def problem(request: Request, error: Exception) -> Response:
    status, message = getattr(error, "status_code", 400), getattr(error, "detail", str(error))
    if request.method == "POST":
        return JSONResponse({"error": message}, status)
    return _page(request, "problem", status, message=message)


def _page(request: Request, name: str, status: int = 200, **content: Any) -> Response:
    state = request.app.state
    shared = {"base": state.base, "page": name, "running": state.jobs.running()}
    page = TEMPLATES.get_template(f"{name}.html")
    return HTMLResponse(page.render(root=state.workspace.root, **shared, **content), status)
