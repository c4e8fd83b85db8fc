"""The app's addresses, and the server that listens for them on loopback."""

import mimetypes
import secrets
import socket
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from annlab.app import actions, pages
from annlab.app.guard import Guard
from annlab.app.jobs import Jobs
from annlab.app.workspace import OUTPUTS, Workspace
from annlab.io.atomic import writing
from annlab.settings.errors import UserError

LOOPBACK = "127.0.0.1"


def serve(folder: str | Path = ".", port: int = 0, browser: bool = True) -> None:
    """Run the app until Ctrl-C. Its commands run in `folder`; port 0 is any that is free."""
    root, token = Path(folder).expanduser().resolve(), secrets.token_urlsafe(18)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on port {port} ({error}). Leave port out.") from None
    with listener, suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        app = Guard(_site(root, token), token, {f"{LOOPBACK}:{port}", f"localhost:{port}"})
        address = f"http://{LOOPBACK}:{port}/{token}/"
        print(f"annlab is at {address}\nIts files are in {root}. Ctrl-C ends it.", flush=True)
        if browser:
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(
            app, log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=2
        )
        uvicorn.Server(config).run([listener])


def _site(root: Path, token: str) -> Starlette:
    with writing(root / OUTPUTS):
        (root / OUTPUTS).mkdir(parents=True, exist_ok=True)
    for suffix, kind in ((".js", "text/javascript"), (".css", "text/css")):
        mimetypes.add_type(kind, suffix)  # Windows' registry often has others
    routes = [
        Route("/", pages.home),
        Route("/table", pages.table),
        Route("/runs", pages.runs),
        Route("/compare", pages.compare),
        Route("/run/{tab}", pages.run),
        Route("/profiler", pages.profiler),
        Route("/design", pages.design),
        Route("/job/{number:int}", pages.job),
        Route("/job/{number:int}/progress", pages.progress),
        Route("/job/{number:int}/cancel", actions.cancel, methods=["POST"]),
        Route("/upload", actions.upload, methods=["POST"]),
        Route("/start/{action}", actions.start, methods=["POST"]),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        Mount(f"/{OUTPUTS}", StaticFiles(directory=root / OUTPUTS)),
    ]
    site = Starlette(
        routes=[Mount(f"/{token}", routes=routes)],
        exception_handlers={UserError: pages.problem, HTTPException: pages.problem},
    )
    site.state.base, site.state.workspace = f"/{token}/", Workspace(root)
    site.state.jobs = Jobs(root)
    return site
