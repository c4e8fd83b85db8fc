"""The requests that change something. They answer in JSON, so a refused form keeps its values."""

from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from annlab.app.commands import COMMANDS, Form
from annlab.app.workspace import OUTPUTS, UPLOADS
from annlab.io.limits import check_limit
from annlab.settings.errors import UserError

LARGEST_FORM = 2_000_000  # bytes


async def upload(request: Request) -> Response:
    """The body is the file. One that is too large is refused before it is read."""
    name, size = request.query_params.get("name", ""), int(request.headers.get("content-length", 0))
    try:
        check_limit(name, size, "bytes")
    except UserError as error:
        return JSONResponse({"error": str(error)}, 413, {"Connection": "close"})
    try:
        path = await request.app.state.workspace.receive(name, request.stream())
    except (UserError, ClientDisconnect) as error:
        return JSONResponse({"error": str(error)}, 400, {"Connection": "close"})
    return JSONResponse({"path": path})


async def start(request: Request) -> Response:
    state, command = request.app.state, COMMANDS.get(request.path_params["action"])
    if command is None:
        raise HTTPException(404)
    if int(request.headers.get("content-length", LARGEST_FORM + 1)) > LARGEST_FORM:
        raise HTTPException(413)
    form = Form(parse_qsl((await request.body()).decode(errors="replace"), True))
    for path in form.getlist("path"):
        state.workspace.find(path, UPLOADS)
    if "input" in form:  # an earlier action's predictions
        state.workspace.find(form["input"], OUTPUTS)
    if "run" in form:
        state.workspace.run(form["run"])
    words, output = command(form)
    job = await run_in_threadpool(state.jobs.start, words, output)
    return JSONResponse({"address": f"job/{job.number}"})


def cancel(request: Request) -> Response:
    request.app.state.jobs.get(request.path_params["number"]).cancel()
    return JSONResponse({})
