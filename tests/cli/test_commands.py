import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from fitline.options import TrainOptions
from tests.servers import Api, free_port, running

HOUSES = Path(__file__).parents[2] / "examples" / "houses.csv"
FITLINE = [sys.executable, "-m", "fitline"]


@pytest.fixture
def fitline(server, api):
    def run(command, *arguments, stdin=b"", status=0, stdout=subprocess.PIPE, named=True):
        ran = subprocess.run(
            [*FITLINE, command, *(["--model", api.model] if named else []), *arguments],
            input=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=os.environ | {"FITLINE_URL": server.url},
            timeout=60,
        )
        assert ran.returncode == status, ran.stderr
        assert b"Traceback" not in ran.stderr
        return (ran.stdout or b"").decode(), ran.stderr.decode()

    return run


def read_terminal(terminal, until=None):
    text = b""
    with suppress(OSError):  # how Linux says that the other end has closed
        while not (until and until in text) and (more := os.read(terminal, 4096)):
            text += more
    return text.decode(errors="replace")


def test_flags_are_the_training_options(fitline):
    flags = "--target price --ignore age --ignore city --no-shuffle --method ridge --l2 2"
    reply = json.loads(fitline("train", HOUSES, *flags.split(), "--json")[0])
    assert reply["features"] == ["area", "bedrooms"]
    assert (reply["options"]["shuffle"], reply["options"]["l2"]) == (False, 2)
    listed = fitline("train", "--help")[0]
    assert all(f"--{name.replace('_', '-')}" in listed for name in TrainOptions.model_fields)


def test_a_table_on_standard_input_gives_readable_text_with_notes_apart(fitline):
    out, err = fitline("train", stdin=b"x\x1b[2J,k,y\n1,7,2\n2,7,4\n3,7,5\n4,7,4\n5,7,5\n")
    assert ["intercept", "2.2"] in [line.split() for line in out.splitlines()]
    assert "\x1b" not in out + err
    assert "note:" in err
    assert "note:" not in out
    assert "0.282843" in fitline("summary")[0]


def test_predictions_are_csv_in_a_pipe_and_a_table_on_a_terminal(fitline, api, tmp_path):
    api.train({"x": [1, 2, 3], "y": [2, 4, 6]})
    rows = b"x\n2\n9\n"
    table = pl.read_csv(fitline("predict", "-", stdin=rows)[0].encode())
    assert table["prediction"].to_list() == pytest.approx([4, 18])
    assert table["notes"].to_list() == [None, "extrapolation"]
    fitline("predict", "--json", "-o", tmp_path / "out", stdin=rows)
    assert json.loads((tmp_path / "out").read_text()) == api.predict(rows)
    terminal, screen = pty.openpty()
    _, err = fitline("predict", stdin=rows, stdout=screen)
    os.close(screen)
    assert read_terminal(terminal).split() == ["row", "prediction", "0", "4", "1", "18"]
    os.close(terminal)
    assert "Rows: 1. [extrapolation]" in err


def test_a_models_life_from_the_shell(fitline, api):
    api.train(HOUSES, target="price")
    assert "version 2: price from 400 rows" in fitline("update", HOUSES)[0]
    assert "5 folds" in fitline("evaluate")[0]
    city = fitline("effects")[0].splitlines()[4].split()
    assert (city[0], city[3], city[5]) == ("city", "Lisbon", "Oslo")
    assert "mae" in fitline("evaluate", HOUSES)[0]
    assert "version 1 is live" in fitline("promote", "--version", "1")[0]
    assert [line.split()[1] for line in fitline("models")[0].splitlines()] == ["live", "yes", "no"]
    assert json.loads(fitline("export")[0])["version"] == 1
    assert api.model in fitline("models", named=False)[0].split()
    fitline("delete", status=2, named=False)
    fitline("delete")
    api.get("/evaluate", fails=404)


def test_exit_codes_tell_a_refusal_from_an_absent_service(fitline, tmp_path):
    (kept := tmp_path / "kept.csv").write_text("earlier")
    out, err = fitline("predict", HOUSES, "-o", kept, status=1)
    assert (out, kept.read_text()) == ("", "earlier")
    assert "[model_not_found]" in err
    assert "absent.csv" in fitline("train", "absent.csv", status=1)[1]
    assert "serve" in fitline("models", "--url", f"127.0.0.1:{free_port()}", status=3)[1]
    assert "--port" in fitline("serve", "--port", "many", status=1, named=False)[1]


def test_a_version_that_stays_out_has_its_own_exit_code(fitline, api):
    nightly = ["--like", "live", "--activate", "if_not_worse"]
    assert "version 1" in fitline("train", "--target", "price", "--activate", HOUSES)[0]
    assert "It is live." in fitline("train", *nightly, HOUSES)[0]
    assert "It is not live." in fitline("train", HOUSES, *nightly, "--degree", "0", status=4)[0]
    fitline("train", HOUSES, "--like", "live", "--no-activate")
    assert api.get("/evaluate")["version"] == 2
    assert "0 of 4 features have drifted" in fitline("drift", HOUSES)[0]


def test_a_closed_pipe_ends_quietly(fitline, api):
    api.train(HOUSES, target="price")
    reader, writer = os.pipe()
    os.close(reader)
    assert fitline("predict", HOUSES, stdout=writer, status=141)[1] == ""
    os.close(writer)


def test_a_long_training_shows_progress_and_ctrl_c_cancels_it(tmp_path):
    values = np.random.default_rng(0).normal(size=(50_000, 7))
    pl.DataFrame(values, [*"abcdefy"]).write_parquet(tmp_path / "rows.parquet")
    with running(tmp_path / "store", data_root=tmp_path, max_trainings=1) as server:
        terminal, screen = pty.openpty()
        flags = ["--url", server.url, "--source", "rows.parquet", "--degree", "7"]
        environment = os.environ | {"TERM": "xterm"}
        with subprocess.Popen([*FITLINE, "train", *flags], stderr=screen, env=environment) as run:
            os.close(screen)
            assert "%" in read_terminal(terminal, until=b"%")
            run.send_signal(signal.SIGINT)
            assert "Traceback" not in read_terminal(terminal)
        os.close(terminal)
        assert run.returncode == 130
        # Trainings take turns here, so a job that had gone on would be version 1.
        assert Api(server.http).train(HOUSES, target="price")["version"] == 1


def test_the_version_is_printed(fitline):
    assert fitline("--version", named=False)[0] == f"fitline {version('fitline')}\n"


def test_csv_predictions_report_reading_notes_and_spare_their_input(fitline, api, tmp_path):
    api.train({"x": [1, 2, 3], "y": [2, 4, 6]})
    (rows := tmp_path / "rows.csv").write_text(text := "x,z\n1,1\n2,2\nTotal,3\n")
    assert "[totals_row]" in fitline("predict", rows)[1]
    (link := tmp_path / "link.csv").symlink_to(rows)
    assert "input file" in fitline("predict", rows, "-o", link, status=1)[1]
    assert rows.read_text() == text


def test_an_export_takes_its_format_from_the_extension_unless_told(fitline, api, tmp_path):
    api.train({"x": [1, 2, 3], "y": [2, 4, 6]})
    fitline("export", "-o", path := tmp_path / "m.sql")
    assert path.read_text() == fitline("export", "--format", "sql")[0]
    fitline("export", "-o", path, "--dialect", "postgres")
    assert "PostgreSQL" in path.read_text()
    fitline("export", "-o", path, "--format", "json")
    assert json.loads(path.read_text())["version"] == 1


def test_answers_come_back_beside_the_kept_columns(fitline):
    fitline("train", "--test-size", "0", stdin=b"x,y\n1,2\n2,4\n3,6\n")
    output, _ = fitline("predict", "--keep", "id", stdin=b"id,x\n007,2\n")
    assert output.startswith("id,prediction,notes\n007,")
