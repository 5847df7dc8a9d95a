"""Terminal output of the demo."""

from rich.console import Console

from earkey_client import Verification

# Without soft_wrap, a URL that is wider than the terminal would be split or truncated.
terminal = Console(highlight=False, soft_wrap=True, emoji=False)

_REASON_DESCRIPTIONS = {
    "below_threshold": "the fused score is below the threshold",
    "ear_below_floor": "the ear score is below its minimum",
    "gesture_below_floor": "the gesture score is below its minimum",
    "replay": "the photo or gesture is a copy of an earlier one",
    "liveness_not_passed": "the video does not match the motion sensors",
}
_LABEL_WIDTH = 14


def print_outcome(label: str, markup: str) -> None:
    terminal.print(f"  {label:{_LABEL_WIDTH - 1}} {markup}")


def print_verification(label: str, result: Verification) -> None:
    """Print the decision and scores, then the device and liveness checks that applied and each reject reason."""
    assert result.scores
    decision = "[bold green]accept[/]" if result.accepted else "[bold red]reject[/]"
    ear = "none" if result.scores.ear is None else f"{result.scores.ear:.2f}"
    scores = f"ear {ear}  gesture {result.scores.gesture:.2f}  fused {result.scores.fused:.2f}"
    print_outcome(label, f"{decision}  {scores}  threshold {result.threshold:.2f}")
    if result.device_bound:
        print_outcome("", "signed by the enrolled device")
    if result.liveness in {"passed", "failed"}:
        print_outcome("", f"liveness {result.liveness}")
    for reason in result.reasons:
        print_outcome("", f"{reason}: {_REASON_DESCRIPTIONS.get(reason, 'see docs/api.md')}")
