import errno
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import uvicorn

from fitline.api.server import serve
from fitline.errors import FitlineError
from fitline.settings import Settings
from tests.api.rigs import (
    MIB,
    Wire,
    are_gone,
    descendants,
    frozen,
    line,
    log_of,
    post,
    task_workers,
    until,
)
from tests.servers import Api, running


@pytest.fixture
def listened(monkeypatch, tmp_path):
    """The addresses that `serve` asks for. It is stopped there, so none is ever bound."""
    hosts = []

    def configure(*_, host, **__):
        hosts.append(host)
        raise SystemExit

    monkeypatch.setattr(os, "environ", {"FITLINE_STORE": str(tmp_path)})
    monkeypatch.setattr(uvicorn, "Config", configure)
    return hosts


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "0", "192.0.2.1"])
@pytest.mark.parametrize("flags", [{}, {"api_key": ""}, {"no_auth": "false"}])
def test_beyond_loopback_it_refuses_before_binding(listened, host, flags):
    with pytest.raises(FitlineError, match=r"FITLINE_API_KEY.*--no-auth"):
        serve(host=host, **flags)
    assert not listened


@pytest.mark.parametrize(
    "flags",
    [
        {"host": "localhost"},
        {"host": "::1"},
        {"host": "0.0.0.0", "api_key": "k"},
        {"host": "0.0.0.0", "read_key": "k"},
        {"host": "0.0.0.0", "no_auth": "true"},
    ],
)
def test_loopback_a_key_or_no_auth_lets_it_start(listened, flags):
    with pytest.raises(SystemExit):
        serve(**flags)
    assert listened == [flags["host"]]


@pytest.mark.parametrize(
    "flags",
    [
        {"port": "eighty"},
        {"workers": "0"},
        {"max_terms": "-1"},
        {"upload_timeout": "nan"},
        {"no_auth": "perhaps"},
        {"host": "a..b"},
        {"cors_origins": "example.org"},
        {"api_key": " "},
        {"api_key": "sécret"},
        {"api_key": "secret", "read_key": "secret"},
    ],
)
def test_a_bad_setting_is_named_and_a_key_is_not_quoted(listened, flags):
    with pytest.raises(FitlineError, match="--" + list(flags)[-1].replace("_", "-")) as refusal:
        serve(**flags)
    assert "cret" not in refusal.value.detail
    assert not listened


@pytest.mark.parametrize("flag", ["--workers=none", f"--store={__file__}"])
def test_the_command_refuses_in_one_line(flag):
    command = [sys.executable, "-m", "fitline", "serve", "--port=0", flag]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode != 0
    assert len(result.stderr.splitlines()) == 1, result.stderr


def test_the_manual_gives_every_setting_with_its_default():
    manual = (Path(__file__).parents[2] / "docs" / "operations.md").read_text()
    listed = dict(re.findall(r"^\| `FITLINE_(\w+)` \| (.*?) \|", manual, re.MULTILINE))

    def spell(value):
        if value in (None, []):
            return "none"
        if isinstance(value, int) and value >= MIB and not value % MIB:
            return f"{value // 2**30} GiB" if value >= 2**30 else f"{value // MIB} MiB"
        return f"`{str(value).lower()}`"

    assert listed == {name.upper(): spell(f.default) for name, f in Settings.model_fields.items()}


def is_closed(server):
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex(("127.0.0.1", server.http.base_url.port)) == errno.ECONNREFUSED


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_finishes_what_is_in_flight_and_leaves_nothing(tmp_path, workers):
    (scratch := tmp_path / "tmp").mkdir()
    request = post("/train", line(3, rows=MIB // 2))
    flags = {"workers": workers, "max_trainings": 1}
    with running(tmp_path / "store", {"TMPDIR": str(scratch)}, **flags) as server, ExitStack() as s:
        until(lambda: server.log.read_text().count("startup complete") == workers)
        training = s.enter_context(Wire(server, post("/train", line(1))))
        assert training.reply().status_code == 201
        with frozen(task_workers(server)):
            training.sendall(request)
            uploading = s.enter_context(Wire(server, request[:-9]))
            until(lambda: len(list(scratch.glob("*/body"))) == 2)
            processes = descendants(server)
            for process in [server.process, *task_workers(server)]:  # as systemd signals them all
                process.terminate()
            until(lambda: server.log.read_text().count("Shutting down") == workers)
            until(lambda: is_closed(server))
        uploading.sendall(request[-9:])
        assert {each.reply().json()["version"] for each in (training, uploading)} == {2, 3}
        assert server.process.wait(60) in (0, -signal.SIGTERM)
        until(lambda: are_gone(processes))
        assert not any(scratch.iterdir())
        assert {entry["level"] for entry in log_of(server)} == {"info"}


def test_a_killed_service_leaves_no_process_and_its_successor_sweeps_its_files(tmp_path):
    (scratch := tmp_path / "tmp").mkdir()
    store, env = tmp_path / "store", {"TMPDIR": str(scratch)}
    with running(store, env, workers=2) as server:
        Api(server.http).train(line(1))
        with Wire(server, post("/train", line(3, rows=MIB // 2))[:-9]):
            until(lambda: any(scratch.glob("*/body")))
            with running(store, env):
                assert any(scratch.glob("*/body"))  # a neighbour's files are in use, and stay
            processes = descendants(server)
            server.process.kill()
        until(lambda: are_gone(processes))
    assert any(scratch.iterdir())
    with running(store, env):
        assert not any(scratch.iterdir())
