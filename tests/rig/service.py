"""The product as its users run it: real processes, with a data folder of their own."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx2
import psycopg

from tests.rig.servers import free_port, is_serving, new_database, wait_for

ROOT = Path(__file__).parents[2]
POSTGRES_URL = os.environ.get("TEST_POSTGRES_URL")
SHARED_DATA = ROOT.parent / "shared" / "data"
API = "/tt/api/v1"
STOPS = {
    "SIGTERM": [(os.kill, signal.SIGTERM)],
    "Ctrl-C": [(os.killpg, signal.SIGINT)],
    "Ctrl-C again and again": [(os.killpg, signal.SIGINT)] * 4,
    "SIGTERM to every process, again and again": [(os.killpg, signal.SIGTERM)] * 4,
    "SIGKILL of the parent alone": [(os.kill, signal.SIGKILL)],
}


class Process:
    """One of our commands, in a process group of its own."""

    def __init__(self, arguments, env, log):
        self.log = log
        with log.open("a") as output:
            self.popen = subprocess.Popen(
                [sys.executable, ROOT / "manage.py", *arguments],
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.pid = self.popen.pid

    def stop(self, how):
        """Sends one of STOPS, and does not wait for the end."""
        for send, number in STOPS[how]:
            send(self.pid, number)
            time.sleep(0.05)

    def terminate(self):
        self.popen.terminate()
        return self.popen.wait(90)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.popen.wait()


class Service:
    """Runs on a new PostgreSQL database when TEST_POSTGRES_URL is set, and otherwise on SQLite."""

    def __init__(self, folder, **env):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        ours = ("EIREL_", "EIRETES_", "DJANGO_")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env["EIREL_DATA_DIR"] = str(self.folder / "data")
        if POSTGRES_URL and "EIREL_DATABASE_URL" not in env:
            self.env["EIREL_DATABASE_URL"] = new_database(POSTGRES_URL)
        self.env |= {name: str(value) for name, value in env.items()}
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx2.Client(base_url=self.url, timeout=60, trust_env=False)
        self.processes = []
        self._tokens = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        for process in self.processes:
            process.kill()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def spawn(self, *arguments):
        self.processes.append(Process(arguments, self.env, self.folder / "log"))
        return self.processes[-1]

    def serve(self, *options, port=None):
        """Returns once it answers. Without --web-only, Celery may need a moment more."""
        port = port or self.port
        self.server = server = self.spawn("serve", "--port", str(port), *options)
        wait_for(lambda: is_serving(port) or server.popen.poll() is not None, what="the server")
        assert server.popen.poll() is None, self.log
        return server

    def wait_until_ready(self):
        wait_for(lambda: self.http.get("/readyz").status_code == 200, what="/readyz")

    def run(self, *arguments, check=True):
        command = [sys.executable, ROOT / "manage.py", *map(str, arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert not check or done.returncode == 0, done.stderr
        return done

    def export(self, kind):
        return [json.loads(line) for line in self.run("export", kind).stdout.split("\n") if line]

    def auth(self, role="admin", user=None):
        """Headers with a token."""
        user = user or f"{role}-user"
        if user not in self._tokens:
            self._tokens[user] = self.run("create_token", "--user", user, "--role", role).stdout.strip()
        return {"Authorization": f"Bearer {self._tokens[user]}"}

    def get(self, path, **options):
        """As an admin. Returns the JSON of a success."""
        return _document(self.http.get(path, headers=self.auth(), **options))

    def post(self, path, body=None, headers=None):
        return _document(self.http.post(path, json=body, headers=headers or self.auth()))

    def sql(self, statement):
        url = self.env.get("EIREL_DATABASE_URL")
        connection = psycopg.connect(url) if url else sqlite3.connect(self.folder / "data/db.sqlite3", timeout=30)
        with closing(connection):
            cursor = connection.execute(statement)
            rows = cursor.fetchall() if cursor.description else []
            connection.commit()
            return rows


def _document(response):
    assert response.is_success, response.text
    return response.json()


def eval_request(answer="Paris", question="What is the capital of France?", expected="Paris", **fields):
    return {"bundle": {"question": question, "answers": [answer]}, "expected_answer": expected, **fields}


def pair_request(first="Paris", second="Lyon", question="What is the capital of France?", **fields):
    return {"bundle": {"question": question, "answers": [first, second]}, **fields}
