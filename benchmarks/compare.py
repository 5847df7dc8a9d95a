"""The default engine against the `paper` engine, and optionally against another server, in one run.

    python benchmarks/compare.py --ears DIR --gestures DIR --core 1 [--other URL --other-pid PID]

Earkey runs as one worker under the default policy, with every guard on. All contenders get the same requests in
alternating batches, so noise affects them equally. Pin the other server to the same core.
"""

import statistics
import time
import uuid
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import batched

from harness import (
    HttpClient,
    compute_p99,
    create_parser,
    create_tenant,
    print_table,
    read_cpu_milliseconds,
    run_server,
    wait_for_calibration,
)
from phone import BoundPhone
from workload import PreparedRequest, Subject, load_subjects

BATCH_SIZE = 25
PHONE_COUNT = 15
SETTLE_SECONDS = 1.0  # After each batch, so that deferred work is charged to the contender that caused it.


@dataclass
class Contender:
    name: str
    client: HttpClient
    pid: int | None
    is_earkey: bool = True
    milliseconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    outcomes: Counter[str] = field(default_factory=Counter)
    first_visit_cpu_ms: float = 0

    def send_batch(self, series: str, requests: tuple[PreparedRequest, ...]) -> list[bool]:
        """Returns whether each request was usable."""
        self.client.call_api("GET", "/healthz")  # Opens the connection.
        cpu_before = read_cpu_milliseconds(self.pid) if self.pid else 0
        results = [self.client.time_request(request) for request in requests]
        self.milliseconds[series] += [milliseconds for milliseconds, _ in results]
        if series == "enroll" and self.is_earkey:
            wait_for_calibration(self.client)
        if series == "first visit" and self.pid:
            time.sleep(SETTLE_SECONDS)
            self.first_visit_cpu_ms += read_cpu_milliseconds(self.pid) - cpu_before
        if series != "enroll":
            self.outcomes.update(response.get("decision") or response["code"] for _, response in results)
        return ["code" not in response for _, response in results]

    def compute_figures(self) -> dict[str, float]:
        first_visits = self.milliseconds["first visit"]
        verifications = first_visits + self.milliseconds["later visit"]
        return {
            "`/verify`, median": statistics.median(verifications),
            "`/verify`, 99th percentile": compute_p99(verifications),
            "`/verify`, CPU on a user's first visit": self.first_visit_cpu_ms / len(first_visits) or float("nan"),
            "`/enroll`, median": statistics.median(self.milliseconds["enroll"]),
            "Phone path, median (the others: a plain `/verify`)": statistics.median(
                self.milliseconds["phone"] or verifications
            ),
        }


def send_to_all(contenders: list[Contender], series: str, requests: list[PreparedRequest]) -> list[bool]:
    """Returns whether each request was usable for every contender."""
    usable: list[bool] = []
    for batch in batched(requests, BATCH_SIZE, strict=False):
        usable += map(all, zip(*(contender.send_batch(series, batch) for contender in contenders), strict=True))
    return usable


def time_phone_path(contender: Contender, backend: HttpClient, subjects: list[Subject]) -> None:
    """`backend` is a tenant of its own, since these subjects have other gestures."""
    phones = [BoundPhone(backend, f"phone{seed}", subject, seed) for seed, subject in enumerate(subjects)]
    phones = [phone for phone in phones if phone.enroll_user()]
    wait_for_calibration(backend)
    for probe_index in range(len(subjects[0].probes)):
        for phone in phones:
            milliseconds, result = phone.time_verification(probe_index)
            if result:  # After an unusable sample the poll runs to its timeout.
                contender.milliseconds["phone"].append(milliseconds)
            contender.outcomes[f"phone {result.get('decision', 'unusable')}"] += 1


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--other", metavar="URL", help="another server that takes the same /enroll and /verify")
    parser.add_argument("--other-pid", type=int, help="its process id, to read its CPU time")
    parser.add_argument("--users", type=int, default=200)
    parser.add_argument("--no-paper", action="store_true", help="leave out the `paper` engine")
    options = parser.parse_args()
    subjects, prefix = load_subjects(options), uuid.uuid4().hex[:8]
    users = [(f"{prefix}-{index}", subjects[index % len(subjects)]) for index in range(options.users)]

    with run_server(options.postgres, options.core) as server:
        contenders = [Contender("Earkey", create_tenant(server), server.process.pid)]
        if not options.no_paper:
            contenders.append(Contender("`paper`", create_tenant(server), server.process.pid))
            contenders[-1].client.call_api("PATCH", "/policy", engine="paper")
        if options.other:
            contenders.append(Contender("Other", HttpClient(options.other, "none"), options.other_pid, is_earkey=False))

        usable = send_to_all(contenders, "enroll", [subject.prepare_enrollment(user_id) for user_id, subject in users])
        users = [user for user, is_usable in zip(users, usable, strict=True) if is_usable]
        for probe_index in range(len(subjects[0].probes)):
            requests = [subject.prepare_verification(user_id, probe_index) for user_id, subject in users]
            send_to_all(contenders, "later visit" if probe_index else "first visit", requests)
        time_phone_path(contenders[0], create_tenant(server), subjects[:PHONE_COUNT])

    ours, *others = (contender.compute_figures() for contender in contenders)
    header = ["ms", "Earkey", *(title for other in contenders[1:] for title in (other.name, "Ratio"))]
    rows = [
        [name, ms, *(cell for other in others for cell in (other[name], ms / other[name]))] for name, ms in ours.items()
    ]
    print_table(header, rows)
    print(f"Earkey's outcomes: {dict(contenders[0].outcomes)}")


if __name__ == "__main__":
    main()
