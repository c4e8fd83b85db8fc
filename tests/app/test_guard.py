import json
import sys
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import pytest

from annlab.app.workspace import file_name
from annlab.cli.main import main
from annlab.io.limits import LIMITS


@pytest.fixture
def ask(app):
    where = urlsplit(app.address)

    def answer(path, body=None, prefix=where.path, **headers):
        connection = HTTPConnection(where.hostname, where.port, timeout=30)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", prefix + path, body, headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    return answer


def test_it_needs_the_token(app, ask):
    assert urlsplit(app.address).hostname == "127.0.0.1"
    assert ask("").status == 200
    token = urlsplit(app.address).path.strip("/")
    for prefix in ("/", f"/{token[:-1]}/", f"/{token}x/", "/%C3%A9/"):
        for path, body in (("", None), ("static/app.js", None), ("upload?name=no.csv", b"1")):
            response = ask(path, body, prefix)
            assert response.status == 403 and token not in response.text
    assert not (app.folder / "uploads/no.csv").exists()


def test_it_refuses_another_host_or_origin(app, ask):
    port = urlsplit(app.address).port
    assert ask("", Host=f"localhost:{port}", Origin=f"http://localhost:{port}").status == 200
    for host in (f"other.example:{port}", "127.0.0.1", f"127.0.0.1:{port}.other.example"):
        assert ask("", Host=host).status == 403
    for origin in ("http://other.example", "null", f"http://127.0.0.1:{port + 1}"):
        assert ask("upload?name=no.csv", b"1", Origin=origin).status == 403
    assert not (app.folder / "uploads/no.csv").exists()


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(ask):
    response = ask("upload?name=huge.csv", b"", Content_Length=str(LIMITS["bytes"] + 1))
    assert response.status == 413 and "the limit is" in response.text


def test_an_upload_replaces_no_other(app, ask):
    contents = (b"a,b\n1,2\n", b"a,b\n3,4\n", b"a,b\n1,2\n")
    paths = [json.loads(ask("upload?name=../same.csv", each).text)["path"] for each in contents]
    assert paths == ["uploads/same.csv", "uploads/same (2).csv", "uploads/same.csv"]
    assert tuple((app.folder / path).read_bytes() for path in paths) == contents


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("Données (1), café.xlsx", "Données (1), café.xlsx"),
        ("C:\\Users\\me\\a.csv", "a.csv"),
        ("a.csv:more", "a.csv_more"),
        ("NUL.csv", "_NUL.csv"),
        ("${now:x}<b>.csv. ", "_{now_x}_b_.csv"),
        ("..", "table"),
        ("x" * 300 + ".csv", "x" * 60 + ".csv"),
    ],
)
def test_a_file_name_is_only_a_name(given, kept):
    assert file_name(given) == kept


def test_it_reads_only_uploads_and_outputs(app, ask):
    (app.folder / "private.csv").write_text("hidden,b\n1,2\n")
    ask("upload?name=any.csv", b"1")
    for path in ("private.csv", "uploads/../private.csv", "uploads\\..\\private.csv", app.folder):
        response = ask(f"table?path={quote(str(path))}")
        assert response.status == 400 and "hidden," not in response.text
        assert ask("start/train", f"path={quote(str(path))}&target=b").status == 400
    assert ask("outputs/../private.csv").status == 404


def test_a_report_cannot_act_as_the_app(app, ask):
    (app.folder / "outputs/sent.html").write_text("<p>A page from someone else")
    policy = ask("outputs/sent.html").headers["Content-Security-Policy"]
    assert policy.startswith("sandbox") and "allow-same-origin" not in policy


def test_a_port_that_is_taken(app, capsys):
    assert main(["app", f"port={urlsplit(app.address).port}", f"folder={app.folder}"]) == 2
    assert "Leave port out" in capsys.readouterr().err


def test_without_the_extra_it_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert main(["app"]) == 2
    assert "pip install starlette uvicorn" in capsys.readouterr().err
