"""A real PostgreSQL server for tests, reached by a private socket alone."""

import csv
import io
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import pytest

started = ExitStack()  # closing it stops the server


def query(script):
    """The rows that psql prints for the script. The first call starts the server."""
    return _shared()(script)


@cache
def _shared():
    return started.enter_context(_running())


@contextmanager
def _running():
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    initdb = shutil.which("initdb", path=os.pathsep.join([*debian, os.environ["PATH"]]))
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    programs = Path(initdb).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments, script=None):
            command, env = [programs / program, *arguments], {"PGCLIENTENCODING": "UTF8"}
            settings = {"cwd": folder, "user": user, "env": env, "encoding": "utf-8"}
            done = subprocess.run(
                command, input=script, capture_output=True, timeout=120, **settings
            )
            assert done.returncode == 0, done.stderr[:1000]
            return done.stdout

        def psql(script):
            quiet = ["--no-psqlrc", "--quiet", "--csv", "--tuples-only", "--pset=null=nan"]
            server = [f"--host={folder}", "--username=test", "--dbname=postgres"]
            printed = run("psql", *quiet, *server, "--set=ON_ERROR_STOP=1", script=script)
            return list(csv.reader(io.StringIO(printed)))

        run("initdb", "-D", "data", "-U", "test", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        options = f"-c listen_addresses= -k {folder} -c fsync=off -c statement_timeout=100s"
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)
        try:
            yield psql
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")
