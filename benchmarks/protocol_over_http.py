"""Runs the standard protocol of `earkey evaluate` against a running server, and compares the two results.

    python benchmarks/protocol_over_http.py --ears DIR --gestures DIR [--url URL] [--engine E] [--policy JSON]

Run it with the server's EARKEY_* settings. It creates its tenants with `earkey tenant create` and does not delete
them, so use a scratch database. It exits with 1 if a decision, refusal or score differs.
"""

import argparse
import json
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import httpx

from earkey.settings import load_settings
from earkey.tools.evaluation.acquisition import read_uploads
from earkey.tools.evaluation.datasets import Sample
from earkey.tools.evaluation.metrics import compute_error_rates
from earkey.tools.evaluation.plan import Plan
from earkey.tools.evaluation.policy import Policy, parse_policy
from earkey.tools.evaluation.progress import track_progress
from earkey.tools.evaluation.protocol import Subject, Tenant
from earkey.tools.evaluation.reporting.tables import Table, make_rate_cell, render_markdown
from earkey.tools.evaluation.run import Evaluation, run_evaluation
from earkey.tools.evaluation.trial import MODALITIES, Outcome, Trial

SCORE_TOLERANCE = 1e-6  # Scores come from float32 sums, whose order can change with the number of BLAS threads.
_STATELESS_POLICY = {
    "delay_after": None,
    "lock_after": None,
    "daily_failures": None,
    "reject_replays": False,
    "adapt": False,
}
_MAX_REQUEST_ATTEMPTS = 4
_REFUSAL_STATUSES = {404, 413, 415, 422}  # 404: the user failed to enroll.


@dataclass(frozen=True)
class Agreement:
    trial_count: int
    mismatch_count: int  # Trials that were decided or refused differently.
    max_score_difference: float


def run_trials_over_http(evaluation: Evaluation, url: str, create_tenant: Callable[[str], str]) -> list[Trial]:
    """The evaluation's trials with the server's outcomes. `create_tenant` takes a name and returns an API key."""
    trials = []
    for result in evaluation.tenant_results:
        headers = {"Authorization": f"Bearer {create_tenant(f'protocol-{secrets.token_hex(4)}')}"}
        with httpx.Client(base_url=url, headers=headers, timeout=300, trust_env=False) as client:
            _set_up_tenant(client, result.tenant, evaluation.plan.policy)
            for trial in track_progress(result.trials, f"Verifying: {result.tenant.name}"):
                trials.append(replace(trial, outcomes=_fetch_outcomes(client, trial)))
    return trials


def compare_trials(local_trials: Sequence[Trial], server_trials: Sequence[Trial]) -> Agreement:
    mismatch_count, differences = 0, [0.0]
    for local_trial, server_trial in zip(local_trials, server_trials, strict=True):
        local, server = local_trial.outcomes, server_trial.outcomes
        scored = local.keys() & set(MODALITIES)
        mismatch_count += scored != set(server) or (
            "fused" in scored and local["fused"].accepted != server["fused"].accepted
        )
        differences += [abs(local[name].score - server[name].score) for name in scored & set(server)]
    return Agreement(len(local_trials), mismatch_count, max(differences))


def _set_up_tenant(client: httpx.Client, tenant: Tenant, policy: Policy) -> None:
    _send_request(
        client, "PATCH", "/policy", json=policy.model_dump(include={"engine", "check_ear"}) | _STATELESS_POLICY
    )
    # Activates the engine. Otherwise its features would come from the stored JPEG regions, not from the uploads.
    _send_request(client, "POST", "/calibration")
    for user in track_progress(tenant.users, f"Enrolling: {tenant.name}"):
        files = [("ear", photo) for photo in read_uploads(user.enrolled_ears)]
        files += [("gesture", document) for document in read_uploads(user.enrolled_gestures)]
        fields = {"user_id": user.name, "consent": "benchmark"}
        _send_request(client, "POST", "/enroll", _REFUSAL_STATUSES, data=fields, files=files)
    _send_request(client, "POST", "/calibration")
    # Set last: an empty tenant has low score caps, and refuses a threshold above them.
    patch = policy.model_dump(mode="json", exclude=set(_STATELESS_POLICY), exclude_none=True)
    _send_request(client, "PATCH", "/policy", json=patch | {"confirm": True})


def _fetch_outcomes(client: httpx.Client, trial: Trial) -> dict[str, Outcome]:
    """The server decides on the fused score only, so `accepted` is meaningful for "fused" only."""
    user, ear, gesture = trial.claimed_subject, trial.attempt.ear, trial.attempt.gesture
    if result := _verify_user(client, user, ear, gesture):
        scores = result["scores"].items()
        return {name: Outcome(score, result["decision"] == "accept") for name, score in scores if score is not None}
    # A refusal returns no score for the other modality. Retry each probe with one of the user's enrolled samples.
    retries = {
        "ear": [(ear, enrolled) for enrolled in user.enrolled_gestures],
        "gesture": [(enrolled, gesture) for enrolled in user.enrolled_ears],
    }
    outcomes = {}
    for modality, pairs in retries.items():
        result = next(filter(None, (_verify_user(client, user, *pair) for pair in pairs)), None)
        if result and result["scores"][modality] is not None:
            outcomes[modality] = Outcome(result["scores"][modality], False)
    return outcomes


def _verify_user(client: httpx.Client, user: Subject, ear: Sample, gesture: Sample) -> Any:
    files = {"ear": _read_cached_upload(ear), "gesture": _read_cached_upload(gesture)}
    return _send_request(client, "POST", "/verify", _REFUSAL_STATUSES, data={"user_id": user.name}, files=files)


@cache
def _read_cached_upload(sample: Sample) -> bytes:
    return b"".join(read_uploads([sample]))


def _send_request(
    client: httpx.Client, method: str, path: str, refusal_statuses: Collection[int] = (), **options: Any
) -> Any:
    """The response's JSON, or None if its status is in `refusal_statuses`."""
    for _ in range(_MAX_REQUEST_ATTEMPTS):
        response = client.request(method, path, **options)
        if "Retry-After" not in response.headers:  # Sent with a rate limit, and during another calibration.
            break
        time.sleep(int(response.headers["Retry-After"]))
    if response.is_error and response.status_code not in refusal_statuses:
        raise SystemExit(f"{method} {path} returned {response.status_code}: {response.text}")
    return None if response.is_error else response.json()


def _create_tenant(name: str) -> str:
    command = [sys.executable, "-m", "earkey", "tenant", "create", name, "--json"]
    return json.loads(subprocess.check_output(command))["api_key"]


def _build_comparison_table(evaluation: Evaluation, server_trials: Sequence[Trial], agreement: Agreement) -> Table:
    rows = []
    for modality in MODALITIES:
        sides = [compute_error_rates(trials, modality) for trials in (evaluation.trials, server_trials)]
        rows.append([f"{modality.title()} equal error rate", *(make_rate_cell(side.eer) for side in sides)])
        if modality == "fused":
            rows.append(["False rejects under the policy", *(make_rate_cell(side.false_rejects) for side in sides)])
            rows.append(["False matches, inside the cohort", *(make_rate_cell(side.false_matches) for side in sides)])
    note = (
        f"{agreement.mismatch_count} of {agreement.trial_count:,} trials differ. "
        f"The largest score difference is {agreement.max_score_difference:.2g}."
    )
    return Table(f"The {evaluation.engine.name} engine", ["", "`evaluate`", "Over HTTP"], rows, note)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ears", type=Path, required=True)
    parser.add_argument("--gestures", type=Path, required=True)
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--engine", choices=["learned", "paper"])
    parser.add_argument("--policy", default="{}", help="as for `earkey evaluate`")
    options = parser.parse_args()
    policy, model_directory = parse_policy(options.policy, options.engine), load_settings().model_dir
    plan = Plan(options.ears, options.gestures, hold_out=False, model_directory=model_directory, policy=policy)
    evaluation = run_evaluation(plan)
    server_trials = run_trials_over_http(evaluation, options.url, _create_tenant)
    agreement = compare_trials(evaluation.trials, server_trials)
    print(render_markdown(_build_comparison_table(evaluation, server_trials, agreement)))
    return int(agreement.mismatch_count > 0 or agreement.max_score_difference > SCORE_TOLERANCE)


if __name__ == "__main__":
    raise SystemExit(main())
