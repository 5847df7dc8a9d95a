"""A worker's start-up time and memory, and its behavior at five times its capacity.

python benchmarks/footprint.py --ears DIR --gestures DIR --core 1
"""

import asyncio
import io
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from harness import (
    HttpClient,
    compute_p99,
    create_parser,
    create_tenant,
    enroll_users,
    pin_children,
    print_table,
    run_server,
)
from PIL import Image
from workload import PreparedRequest, Subject, load_subjects, prepare_upload

from earkey.features.tenants import service as tenant_service
from earkey.storage.database import Database
from earkey.tools.demo.server import LocalServer

USER_COUNT = 64
OVERLOAD_FACTOR = 5
OVERLOAD_SECONDS = 10


def read_memory_megabytes(server: LocalServer) -> list[float]:
    """Resident, and peak resident."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return [int(re.findall(rf"{name}:\s+(\d+) kB", status)[0]) / 1000 for name in ("VmRSS", "VmHWM")]


async def send_at_rate(
    client: HttpClient, port: int, requests: Sequence[PreparedRequest], rate: float
) -> dict[int, list[float]]:
    """Open-loop load. Returns the milliseconds of each response, by status."""
    idle_connections: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
    milliseconds: dict[int, list[float]] = defaultdict(list)

    async def send_request(request: PreparedRequest) -> None:
        started_at = time.perf_counter()
        reader, writer = (
            idle_connections.pop() if idle_connections else await asyncio.open_connection("127.0.0.1", port)
        )
        head = f"POST /verify HTTP/1.1\r\nHost: earkey\r\nAuthorization: Bearer {client.secret}\r\n"
        head += f"Content-Type: {request.content_type}\r\nContent-Length: {len(request.body)}\r\n\r\n"
        writer.write(head.encode() + request.body)
        response_head = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(re.findall(rb"content-length: (\d+)", response_head)[0]))
        milliseconds[int(response_head[9:12])].append((time.perf_counter() - started_at) * 1e3)
        idle_connections.append((reader, writer))

    async with asyncio.TaskGroup() as group:
        started_at = time.perf_counter()
        for index in range(int(rate * OVERLOAD_SECONDS)):
            await asyncio.sleep(started_at + index / rate - time.perf_counter())
            group.create_task(send_request(requests[index % len(requests)]))
    return milliseconds


def report_overload(
    server: LocalServer, client: HttpClient, requests: Sequence[PreparedRequest], capacity: float
) -> None:
    started_at = time.perf_counter()
    milliseconds = asyncio.run(send_at_rate(client, server.port, requests, OVERLOAD_FACTOR * capacity))
    seconds = time.perf_counter() - started_at
    rows = [
        (status, len(values) / seconds / capacity, statistics.median(values), compute_p99(values))
        for status, values in sorted(milliseconds.items())
        if len(values) > 1
    ]
    print_table((f"Status at {OVERLOAD_FACTOR} x {capacity:.0f} a second", "Of capacity", "Median ms", "99th"), rows)


def send_large_photos(client: HttpClient, subject: Subject) -> None:
    image = Image.open(io.BytesIO(subject.probes[0][0])).resize((5000, 6600))
    image.save(buffer := io.BytesIO(), "JPEG", progressive=True, quality=95)
    client.measure_throughput([prepare_upload("/samples/check", [("ear", buffer.getvalue())])] * 3, connection_count=3)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--requests", type=int, default=10_000)
    parser.add_argument("--tenants", type=int, default=100, help="further tenants, of 6 users each")
    options = parser.parse_args()
    subjects = load_subjects(options)
    with run_server(options.postgres, options.core) as server:
        server.stop()
        with pin_children(options.core):
            started_at = time.perf_counter()
            server.start()
        print(f"Ready after {time.perf_counter() - started_at:.1f} s.\n")

        client = create_tenant(server)
        users = enroll_users(client, subjects, USER_COUNT)
        # The probes repeat. A replay is matched in full, so only the lockout must be off.
        client.call_api("PATCH", "/policy", delay_after=None, lock_after=None, daily_failures=None)
        client.secret = client.call_api("POST", "/keys", scopes=["verify"], rate_limit=10**6)["api_key"]
        requests = [subject.prepare_verification(user_id, 0) for user_id, subject in users.items()]
        rows = [["A full cohort", *read_memory_megabytes(server)]]
        capacity = client.measure_throughput(requests * (options.requests // len(requests)))
        rows.append([f"{options.requests:,} requests", *read_memory_megabytes(server)])
        report_overload(server, client, requests, capacity)

        database = Database(server.settings)
        for number in range(options.tenants):
            small_client = HttpClient(server.url, tenant_service.create_tenant(database, f"{time.time()} {number}")[1])
            user_id, subject = enroll_users(small_client, subjects, 6).popitem()
            small_client.time_request(subject.prepare_verification(user_id, 0))
        rows.append([f"{options.tenants} small tenants", *read_memory_megabytes(server)])
        send_large_photos(client, subjects[0])
        rows.append(["Three 33-megapixel progressive JPEGs at once", *read_memory_megabytes(server)])
        print_table(("After", "Resident MB", "Peak MB"), rows)


if __name__ == "__main__":
    main()
