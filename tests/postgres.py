"""A temporary Postgres cluster on loopback."""

import base64
import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import pytest

from earkey.tools.demo.server import find_free_port
from tests.tenant import wait_until


def require_program(program):
    """Fails in CI and skips elsewhere: call it when `program` is not installed."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


def find_daemon(name):
    return shutil.which(name) or shutil.which(f"/usr/sbin/{name}") or require_program(name)


def generate_master_key():
    return base64.b64encode(os.urandom(32)).decode()


class Postgres:
    def __init__(self):
        initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
        if initdb is None:
            require_program("Postgres")
        self.bin_directory = Path(initdb).resolve().parent
        self.port = find_free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # Postgres refuses to run as root.

    def __enter__(self):
        self.directory = Path(tempfile.mkdtemp(prefix="earkey-postgres-"))
        if self.user:
            shutil.chown(self.directory, self.user)
        self.run("initdb", "-D", "data", "-U", "earkey", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.directory)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self.run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def crash(self):
        self.run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def run(self, program, *arguments, **options):
        command = [self.bin_directory / program, *arguments]
        return subprocess.run(command, cwd=self.directory, user=self.user, check=True, capture_output=True, **options)

    def get_url(self, name):
        return f"postgresql://earkey@127.0.0.1:{self.port}/{name}"

    def create_database(self):
        """Returns the server settings for it."""
        name = f"d{uuid.uuid4().hex}"
        with psycopg.connect(self.get_url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return {"EARKEY_DATABASE_URL": self.get_url(name), "EARKEY_MASTER_KEY": generate_master_key()}

    @staticmethod
    def count_lock_waits(connection):
        return connection.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0]

    @contextmanager
    def freeze(self):
        """Suspends the cluster's processes. Their sockets stay open."""
        postmaster_pid = int((self.directory / "data/postmaster.pid").read_text().split()[0])
        os.kill(postmaster_pid, signal.SIGSTOP)
        children = subprocess.run(["pgrep", "-P", str(postmaster_pid)], capture_output=True).stdout.split()
        pids = [postmaster_pid, *map(int, children)]
        try:
            for pid in pids:
                os.kill(pid, signal.SIGSTOP)
            yield
        finally:
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGCONT)

    @contextmanager
    def run_pgbouncer(self, settings):
        """Yields `settings`, changed to connect through PgBouncer in transaction mode."""
        port, config = find_free_port(), self.directory / "pgbouncer.ini"
        config.write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port} user=earkey\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 4\nserver_round_robin = 1\n"
        )
        url = settings["EARKEY_DATABASE_URL"].replace(f":{self.port}/", f":{port}/")

        def is_listening():
            with suppress(psycopg.OperationalError), psycopg.connect(url):
                return True

        with subprocess.Popen([find_daemon("pgbouncer"), "-q", config], user=self.user) as process:
            try:
                wait_until(is_listening)
                yield settings | {"EARKEY_DATABASE_URL": url}
            finally:
                process.kill()
