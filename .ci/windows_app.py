"""What .ci/windows asks of the app: upload, train, download and cancel, as its pages do."""

import json
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import quote, urlencode
from urllib.request import ProxyHandler, build_opener

FOLDER = Path("mon labo (été)")


def ask(path: str, body: bytes | None = None) -> bytes:
    return bytes(build_opener(ProxyHandler({})).open(address + path, body).read())


def start(action: str, **form: str) -> str:
    return str(json.loads(ask(f"start/{action}", urlencode(form).encode()))["address"])


def wait(job: str, until: str = "") -> bytes:
    """For its end, or for these words in its line of progress. Returns its page."""
    while (now := json.loads(ask(f"{job}/progress")))["running"]:
        if until and until in now["line"]:
            break
        time.sleep(0.3)
    return ask(job)


assert sys.platform == "win32"
words = [sys.executable, "-m", "annlab", "app", "browser=false", f"folder={FOLDER}"]
app = subprocess.Popen(words, stdout=subprocess.PIPE)
try:
    assert app.stdout
    address = app.stdout.readline().split()[-1].decode()
    table = "T (°C),σ (MPa)\n" + "".join(f"{n},{2 * n + n * n % 5}\n" for n in range(20))
    path = json.loads(ask(f"upload?name={quote('NUL.é: σ?.csv')}", table.encode()))["path"]
    assert "σ (MPa)" in ask(f"table?path={quote(path)}").decode()
    assert b"<iframe" in wait(start("train", path=path, target="σ (MPa)", model="linear"))
    (run,) = (f"outputs/{each.parent.name}" for each in FOLDER.glob("outputs/*/report.html"))
    assert b"Download" in wait(start("export", run=run, format="python"))
    assert b"def predict" in ask("outputs/app/2/model.py")

    wait(job := start("train", name="concrete"), "%")
    ask(f"{job}/cancel", b"")
    assert b"Cancelled" in wait(job)
    assert len([*FOLDER.glob("outputs/*/model.safetensors")]) == 1
finally:
    app.terminate()
print("The app works on Windows.")
