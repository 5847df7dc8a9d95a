"""A server, a light HTTP client and reporting for the speed benchmarks. Linux only."""

import argparse
import http.client
import json
import os
import statistics
import tempfile
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from workload import PreparedRequest, Subject, add_sample_options

from earkey.tools.demo.server import LocalServer

_MAX_IDLE_SECONDS = 2


class HttpClient:
    """One persistent connection, with little overhead of its own."""

    def __init__(self, url: str, secret: str) -> None:
        self.url, self.secret = url, secret
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
        self._last_used_at = 0.0

    def start_request(self, request: PreparedRequest, method: str = "POST") -> None:
        if time.monotonic() - self._last_used_at > _MAX_IDLE_SECONDS:
            self._connection.close()  # Before the server does.
        headers = {"Authorization": f"Bearer {self.secret}", "Content-Type": request.content_type}
        self._connection.request(method, request.path, request.body, headers)

    def read_response(self) -> Any:
        """An error ends the benchmark, except a 422: real data sets contain a few unusable samples."""
        response = self._connection.getresponse()
        body, self._last_used_at = response.read(), time.monotonic()
        if response.status >= 300 and response.status != 422:
            raise SystemExit(f"{self.url} responded with {response.status}: {body[:300]!r}")
        return json.loads(body or b"{}")

    def time_request(self, request: PreparedRequest, method: str = "POST") -> tuple[float, Any]:
        """Returns the milliseconds and the response."""
        started_at = time.perf_counter()
        self.start_request(request, method)
        response = self.read_response()
        return (time.perf_counter() - started_at) * 1e3, response

    def call_api(self, method: str, path: str, **body: Any) -> Any:
        return self.time_request(prepare_json(path, **body), method)[1]

    def measure_throughput(self, requests: Sequence[PreparedRequest], connection_count: int = 4) -> float:
        """Requests a second, with the server kept busy."""

        def send_requests(offset: int) -> None:
            client = HttpClient(self.url, self.secret)
            for request in requests[offset::connection_count]:
                client.time_request(request)

        started_at = time.perf_counter()
        with ThreadPoolExecutor(connection_count) as pool:
            list(pool.map(send_requests, range(connection_count)))
        return len(requests) / (time.perf_counter() - started_at)


def prepare_json(path: str, **body: Any) -> PreparedRequest:
    return PreparedRequest(path, "application/json", json.dumps(body).encode() if body else b"")


def create_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_sample_options(parser)
    parser.add_argument("--postgres", metavar="URL", help="a scratch database; it gets a fixed, public master key")
    parser.add_argument("--core", type=int, help="pin the server to this core")
    return parser


@contextmanager
def run_server(postgres_url: str | None, core: int | None, directory: Path | None = None) -> Iterator[LocalServer]:
    """One worker with default settings."""
    settings = {"EARKEY_DATABASE_URL": postgres_url, "EARKEY_MASTER_KEY": "A" * 43 + "="} if postgres_url else {}
    with tempfile.TemporaryDirectory() as temporary_directory:
        server = LocalServer(directory or Path(temporary_directory), settings)
        with pin_children(core):
            server.start()
        try:
            yield server
        finally:
            server.stop()


def create_tenant(server: LocalServer) -> HttpClient:
    return HttpClient(server.url, server.create_tenant(f"benchmark {uuid.uuid4().hex}"))


def enroll_users(client: HttpClient, subjects: Sequence[Subject], user_count: int) -> dict[str, Subject]:
    """Enrolls `u0`, `u1` and so on, cycling through `subjects`, and calibrates. Returns those who could enroll."""
    users = {f"u{index}": subjects[index % len(subjects)] for index in range(user_count)}
    enrolled = {
        user_id: subject
        for user_id, subject in users.items()
        if "code" not in client.time_request(subject.prepare_enrollment(user_id))[1]
    }
    client.call_api("POST", "/calibration")
    return enrolled


def wait_for_calibration(client: HttpClient) -> None:
    while client.call_api("GET", "/calibration")["rebuild_due"]:
        time.sleep(0.2)


def read_cpu_milliseconds(pid: int) -> float:
    """Of all the process's threads, so background work counts."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) * 1e3 / os.sysconf("SC_CLK_TCK")


def compute_p99(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[98]


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """As Markdown."""
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:,.2f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(flush=True)


@contextmanager
def pin_children(core: int | None) -> Iterator[None]:
    """A process started in the block inherits `core`. Afterwards this process avoids that core."""
    if core is None:
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores - {core} or cores)
