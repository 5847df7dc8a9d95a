"""The steps that `earkey demo` shows with synthetic subjects."""

from contextlib import suppress

from earkey.tools.demo.output import print_verification, terminal
from earkey.tools.synthetic import SyntheticSubject
from earkey_client import Client, InvalidInput, Verification

SUBJECT_COUNT = 12
ENROLLED_SAMPLE_COUNT = 5  # Higher sample indices are fresh probes.
CONSENT = "synthetic subject"
_IMPOSTOR_SEED = SUBJECT_COUNT + 1


def enroll_subjects(client: Client) -> None:
    terminal.print("The users are synthetic (drawn ears, simulated lifts), so this says nothing about accuracy.")
    client.update_policy(check_ear=False)
    terminal.print("This tenant alone has `check_ear` off, since a drawing may not be detected as an ear.")
    indices = range(ENROLLED_SAMPLE_COUNT)
    with terminal.status("Enrolling"):
        for seed in range(1, SUBJECT_COUNT + 1):
            subject = SyntheticSubject(seed)
            ears, gestures = map(subject.make_photo, indices), map(subject.make_gesture, indices)
            client.enroll(f"person-{seed}", ears=ears, gestures=gestures, consent=CONSENT)
        calibration = client.recalibrate()
    terminal.print(
        f"Enrolled {SUBJECT_COUNT} users with {len(indices)} photos and {len(indices)} gestures each. "
        f"Calibration: {calibration.status}."
    )


def show_decisions(client: Client) -> None:
    terminal.print("\nA score of 2 means that one impostor in 100 would score as high; 3, one in 1,000.")
    _show_genuine_and_impostor(client, ENROLLED_SAMPLE_COUNT)
    policy = client.update_policy(alpha=0.7)
    terminal.print(
        f"\nChanged the weights to ear {policy.alpha}, gesture {policy.beta}. "
        f"The threshold follows, to keep false matches at {policy.target_fmr:.1%}."
    )
    _show_genuine_and_impostor(client, ENROLLED_SAMPLE_COUNT + 1)
    client.update_policy(alpha=0.5)


def add_console_data(client: Client) -> None:
    """Fill each view of the console: accepts, each kind of reject, acquisition failures, a locked user and a key."""
    index = ENROLLED_SAMPLE_COUNT + 2
    for seed in range(1, SUBJECT_COUNT + 1):
        _verify_user(client, seed, index)
    _verify_user(client, 2, index + 1, gesture_seed=_IMPOSTOR_SEED)
    _verify_user(client, 3, index + 1, photo_seed=_IMPOSTOR_SEED)
    _verify_user(client, 4, index)  # A replay.
    subject = SyntheticSubject(5)
    motionless = {"source": "si", "rate_hz": 50, "windows": [[[0, 0, 9.81]] * 50]}
    for photo, gesture in ((b"", subject.make_gesture(index + 1)), (subject.make_photo(index + 1), motionless)):
        with suppress(InvalidInput):
            client.verify("person-5", ear=photo, gesture=gesture)
    default_lock_after = client.get_policy().lock_after
    client.update_policy(lock_after=1)
    _verify_user(client, 6, index, photo_seed=_IMPOSTOR_SEED, gesture_seed=_IMPOSTOR_SEED)
    client.update_policy(lock_after=default_lock_after)
    client.create_key("backend", ["enroll", "verify"])


def _show_genuine_and_impostor(client: Client, index: int) -> None:
    print_verification("genuine", _verify_user(client, 1, index))
    print_verification(
        "impostor", _verify_user(client, 1, index, photo_seed=_IMPOSTOR_SEED, gesture_seed=_IMPOSTOR_SEED)
    )


def _verify_user(
    client: Client, user_seed: int, index: int, *, photo_seed: int | None = None, gesture_seed: int | None = None
) -> Verification:
    photo = SyntheticSubject(photo_seed or user_seed).make_photo(index)
    gesture = SyntheticSubject(gesture_seed or user_seed).make_gesture(index)
    return client.verify(f"person-{user_seed}", ear=photo, gesture=gesture)
