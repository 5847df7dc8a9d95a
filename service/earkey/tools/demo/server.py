"""`earkey serve` as a child process, for the demo, the tests and the benchmarks."""

import json
import os
import socket
import ssl
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

import httpx

from earkey.errors import EarkeyError
from earkey.settings import Settings
from earkey_client import Client

LOOPBACK = "127.0.0.1"
_START_TIMEOUT_SECONDS = 90
_EARKEY_COMMAND = (sys.executable, "-m", "earkey")


def find_free_port(host: str = LOOPBACK, port: int = 0) -> int:
    """Return `port` if it is free, or any free port if it is 0."""
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
            return int(listener.getsockname()[1])
    except OSError as error:
        detail = f"Cannot listen on {host}: {error.strerror}. Give an address of this computer and a free port."
        raise EarkeyError("server_failed", detail) from None


class LocalServer:
    """Keeps its data and log in `directory`. Inherits no `EARKEY_*` setting, so it cannot touch a real database."""

    def __init__(
        self,
        directory: Path,
        settings: Mapping[str, str] | None = None,
        *,
        workers: int = 1,
        host: str = LOOPBACK,
        port: int = 0,
        certificate: Path | None = None,
        stop_timeout: float = 60,
    ) -> None:
        """Port 0 selects a free port. A `certificate` file that includes its private key enables HTTPS.

        `stop` kills the server if it is still running `stop_timeout` seconds after SIGTERM.
        """
        self._stop_timeout = stop_timeout
        self.directory, self.port, self.workers = directory, find_free_port(host, port), workers
        self.url = str(httpx.URL(scheme="https" if certificate else "http", host=host, port=self.port))
        self._options = ["--host", host, *(["--certificate", str(certificate)] if certificate else [])]
        self._tls_verification = ssl.create_default_context(cafile=certificate) if certificate else True
        self.log_path = directory / f"server-{self.port}.log"
        inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith("EARKEY_")}
        self.environment = {**inherited, "EARKEY_DATA_DIR": str(directory / "data"), **(settings or {})}
        self.process: subprocess.Popen[bytes]

    @property
    def settings(self) -> Settings:
        """The settings as the server reads them, for opening its database from this process."""
        fields = Settings.model_fields.items()
        return Settings.model_validate(
            {name: self.environment.get(f"EARKEY_{name.upper()}", field.default) for name, field in fields}
        )

    def start(self) -> Self:
        self.directory.mkdir(parents=True, exist_ok=True)
        command = [*_EARKEY_COMMAND, "serve", "--port", str(self.port), "--workers", str(self.workers), *self._options]
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        try:
            self._wait_until_ready()
        except BaseException:
            self.stop()
            raise
        return self

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_TIMEOUT_SECONDS
        with httpx.Client(trust_env=False, verify=self._tls_verification) as http:
            while self.process.poll() is None and time.monotonic() < deadline:
                try:
                    if http.get(f"{self.url}/readyz").is_success:
                        return
                except httpx.TransportError:
                    pass
                time.sleep(0.05)
        raise EarkeyError("server_failed", f"The server did not start:\n{self.log_path.read_text()[-2000:]}")

    def stop(self) -> None:
        self.process.terminate()
        try:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(self._stop_timeout)
        finally:
            self.process.kill()
            self.process.wait()

    def run_command(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        """Run another `earkey` command with this server's settings."""
        return subprocess.run([*_EARKEY_COMMAND, *arguments], env=self.environment, capture_output=True, text=True)

    def create_tenant(self, name: str) -> str:
        """Return the new tenant's API key."""
        created = self.run_command("tenant", "create", name, "--json")
        if created.returncode:
            raise EarkeyError("server_failed", created.stderr)
        return str(json.loads(created.stdout)["api_key"])

    def create_client(self, credential: str) -> Client:
        return Client(self.url, credential, trust_env=False, verify=self._tls_verification)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()
