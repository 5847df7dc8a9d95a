"""`earkey demo`."""

from typing import Annotated

import typer

_MISSING_HOST_MESSAGE = (
    "--phone requires this computer's address on the phone's network, such as --host 192.168.1.20. "
    "Find it with `hostname -I` (Linux), `ipconfig getifaddr en0` (macOS) or `ipconfig` (Windows)."
)


def command(
    keep: Annotated[bool, typer.Option("--keep", help="Leave the server running, to explore the console.")] = False,
    phone: Annotated[bool, typer.Option("--phone", help="Try your own ear from a phone, over HTTPS.")] = False,
    host: Annotated[str | None, typer.Option(help="With --phone: this computer's address on its network.")] = None,
    bind_device: Annotated[
        bool, typer.Option("--bind-device", help="With --phone: accept only the browser that enrolled.")
    ] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 selects a free port.")] = 0,
) -> None:
    """Start a temporary server, enroll synthetic users, and show accepts, rejects, device binding and liveness."""
    if phone and not host:
        raise typer.BadParameter(_MISSING_HOST_MESSAGE)
    if host and not phone:
        raise typer.BadParameter("--host requires --phone. Without it the demo stays on loopback.")
    if bind_device and not phone:
        raise typer.BadParameter("--bind-device requires --phone.")
    from earkey.tools.demo.run import run_demo

    run_demo(keep=keep, phone_host=host, bind_device=bind_device, port=port)
