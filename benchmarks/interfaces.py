"""Other inputs and clients, each as a ratio to a plain `/verify` in the same run.

    python benchmarks/interfaces.py --ears DIR --gestures DIR --core 1

Every case verifies the same subjects under user ids of its own, so no sample is a replay.
"""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import HttpClient, create_parser, create_tenant, enroll_users, print_table, run_server
from workload import Subject, load_subjects, prepare_upload, resize_photo

from earkey.biometrics.ear.acquisition import read_ear
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.biometrics.replay import ReplayHashes
from earkey.features.tenants.service import list_tenants
from earkey.features.users.replay_history import ReplayHistory
from earkey.features.users.repository import get_user
from earkey.storage.database import Database
from earkey.tools.demo.server import LocalServer
from earkey_client import Client

USERS_PER_CASE = 15
HISTORY_LENGTH = 1000
NODE_SCRIPT = Path(__file__).with_name("javascript_clients.mjs")

type Action = Callable[[], object]
type Case = Callable[[str, Subject, int], Action]  # Prepares one verification of a user's probe.


def fill_replay_history(server: LocalServer, user_ids: list[str], subjects: list[Subject]) -> None:
    """Gives each user HISTORY_LENGTH accepts, with the hashes of other subjects' samples."""
    database, models = Database(server.settings), EarModels()
    hashes = [
        ReplayHashes.from_samples([read_ear(models, ear, checked=False)], [read_gesture(gesture)])
        for subject in subjects
        for ear, gesture in zip(subject.enrolled_ears, subject.enrolled_gestures, strict=False)
    ]
    for user_id in user_ids:
        with database.write(list_tenants(database)[-1].id) as connection:
            user = get_user(connection, user_id).user
            history = ReplayHistory(connection, user.unwrap_key(database.keyring), user.id)
            for index in range(0, HISTORY_LENGTH, 25):
                page = [hashes[(index + offset) % len(hashes)] for offset in range(25)]
                history.add("shown", ReplayHashes.concatenate(page))


def write_probe_files(directory: Path, user_id: str, subject: Subject, probe_index: int) -> tuple[Path, Path]:
    paths = directory / f"{user_id}-{probe_index}.jpg", directory / f"{user_id}-{probe_index}.json"
    for path, content in zip(paths, subject.probes[probe_index], strict=True):
        path.write_bytes(content)
    return paths


def build_cases(server: LocalServer, http: HttpClient, directory: Path) -> dict[str, Case]:
    sdk, phone = Client(server.url, http.secret), HttpClient(server.url, "")

    def prepare_http(user_id: str, subject: Subject, index: int, **fields: str) -> Action:
        return partial(http.time_request, subject.prepare_verification(user_id, index, **fields))

    def prepare_photos(user_id: str, subject: Subject, index: int, size: tuple[int, int], count: int = 1) -> Action:
        ear, gesture = subject.probes[index]
        parts = [("ear", resize_photo(ear, size, quality=85 - offset)) for offset in range(count)]
        return partial(http.time_request, prepare_upload("/verify", [*parts, ("gesture", gesture)], user_id=user_id))

    def prepare_sdk(user_id: str, subject: Subject, index: int) -> Action:
        ear, gesture = subject.probes[index]
        return partial(sdk.verify, user_id, ear=ear, gesture=gesture)

    def prepare_challenge(user_id: str, subject: Subject, index: int) -> Action:
        request = subject.prepare_verification(user_id, index)

        def run_challenge() -> None:
            challenge = http.call_api("POST", "/challenges", user_id=user_id, purpose="verify")
            phone.secret = challenge["token"]
            phone.time_request(request)
            http.call_api("GET", f"/challenges/{challenge['id']}")

        return run_challenge

    def prepare_cli(user_id: str, subject: Subject, index: int) -> Action:
        ear, gesture = write_probe_files(directory, user_id, subject, index)
        options = "--ear", ear, "--gesture", gesture, "--url", server.url, "--api-key", http.secret, "--json"
        return lambda: json.loads(server.run_command("verify", user_id, *options).stdout)

    return {
        "HTTP, 480 x 640": prepare_http,
        f"A user with {HISTORY_LENGTH:,} earlier accepts": prepare_http,
        "`any_profile`, 2 profiles": partial(prepare_http, any_profile="true"),
        "The Python SDK": prepare_sdk,
        "A challenge: create, verify, read": prepare_challenge,
        "A burst of 5": partial(prepare_photos, size=(480, 640), count=5),
        "A 1080 x 1440 photo": partial(prepare_photos, size=(1080, 1440)),
        "A 12-megapixel photo": partial(prepare_photos, size=(3000, 4000)),
        "`earkey verify`, which starts Python": prepare_cli,
    }


def time_javascript_clients(http: HttpClient, directory: Path, users: dict[str, Subject]) -> list[float]:
    probes = [
        [user_id, *map(str, write_probe_files(directory, user_id, subject, index))]
        for user_id, subject in users.items()
        for index in range(len(subject.probes))
    ]
    job = json.dumps({"url": http.url, "apiKey": http.secret, "probes": probes})
    return json.loads(
        subprocess.run(["node", NODE_SCRIPT], input=job, text=True, check=True, stdout=subprocess.PIPE).stdout
    )


def main() -> None:
    options = create_parser(__doc__).parse_args()
    all_subjects = load_subjects(options)
    with run_server(options.postgres, options.core) as server, tempfile.TemporaryDirectory() as directory:
        http = create_tenant(server)
        usable = list(enroll_users(http, all_subjects, len(all_subjects)).values())
        subjects, other_subjects = usable[:USERS_PER_CASE], usable[USERS_PER_CASE:]
        cases = build_cases(server, http, Path(directory))
        users = [
            {f"{number}-{seed}": subject for seed, subject in enumerate(subjects)} for number in range(len(cases) + 1)
        ]
        for case_users in users:
            for user_id, subject in case_users.items():
                http.time_request(subject.prepare_enrollment(user_id))
        fill_replay_history(server, list(users[1]), other_subjects)
        for user_id, subject in zip(users[2], other_subjects, strict=False):
            http.time_request(subject.prepare_enrollment(user_id, profile="other hand"))
        http.call_api("POST", "/calibration")

        milliseconds: dict[str, list[float]] = {name: [] for name in cases}
        for probe_index in range(len(subjects[0].probes)):
            for (name, prepare), case_users in zip(cases.items(), users, strict=False):
                for action in [prepare(user_id, subject, probe_index) for user_id, subject in case_users.items()]:
                    started_at = time.perf_counter()
                    action()
                    milliseconds[name].append((time.perf_counter() - started_at) * 1e3)
        milliseconds["A challenge through the JavaScript clients"] = time_javascript_clients(
            http, Path(directory), users[-1]
        )

    medians = {name: statistics.median(values) for name, values in milliseconds.items()}
    plain_ms = next(iter(medians.values()))
    print_table(("Verifying with", "Median ms", "Ratio"), [(name, ms, ms / plain_ms) for name, ms in medians.items()])


if __name__ == "__main__":
    main()
