"""Runs `earkey demo`: starts the server, shows the requested steps and deletes the data."""

import signal
import tempfile
from contextlib import suppress
from pathlib import Path

from rich.markup import escape

from earkey.errors import EarkeyError
from earkey.tools.demo import tour
from earkey.tools.demo.certificate import write_certificate
from earkey.tools.demo.device_tour import show_device_checks
from earkey.tools.demo.output import terminal
from earkey.tools.demo.phone import PhoneBackend
from earkey.tools.demo.server import LocalServer
from earkey_client import EarkeyError as ClientError

# A graceful shutdown waits for each browser to close its TLS connection. The data is deleted anyway.
_STOP_TIMEOUT_SECONDS = 1


def run_demo(*, keep: bool, phone_host: str | None, bind_device: bool, port: int) -> None:
    # These signals must clean up as Ctrl-C does, since the directory may hold real people's samples.
    for name in {"SIGINT", "SIGTERM", "SIGHUP"} & set(dir(signal)):
        signal.signal(getattr(signal, name), signal.default_int_handler)
    terminal.print("[bold]Earkey demo[/]")
    with (
        tempfile.TemporaryDirectory(prefix="earkey-demo-") as directory,
        suppress(KeyboardInterrupt),
        _create_server(Path(directory), phone_host, port) as server,
    ):
        terminal.print(f"Started a server at {escape(server.url)}, on a temporary SQLite database.\n")
        try:
            if keep or not phone_host:
                _run_tour(server, keep)
            if phone_host:
                _run_phone_backend(server, bind_device)
        except ClientError as error:
            raise EarkeyError("demo_failed", str(error)) from None
        if keep:
            terminal.print("Press Ctrl-C to stop.")
            server.process.wait()
    terminal.print("\nStopped the server and deleted its data. `earkey serve` starts a permanent one.")


def _create_server(directory: Path, phone_host: str | None, port: int) -> LocalServer:
    environment = {"TMPDIR": str(directory)}  # So that a killed server leaves no temporary files.
    if not phone_host:
        return LocalServer(directory, environment, port=port, stop_timeout=_STOP_TIMEOUT_SECONDS)
    certificate = directory / "certificate.pem"
    fingerprint = write_certificate(certificate, phone_host)
    server = LocalServer(
        directory, environment, host=phone_host, port=port, certificate=certificate, stop_timeout=_STOP_TIMEOUT_SECONDS
    )
    terminal.print(f"Created a certificate with the SHA-256 fingerprint {fingerprint}.")
    return server


def _run_tour(server: LocalServer, keep: bool) -> None:
    api_key = server.create_tenant("Synthetic users")
    with server.create_client(api_key) as client:
        tour.enroll_subjects(client)
        tour.show_decisions(client)
        show_device_checks(server, client)
        if keep:
            tour.add_console_data(client)
            terminal.print(f"\nAPI key: {api_key}\nConsole: {escape(server.url)}/console#key={api_key}\n")


def _run_phone_backend(server: LocalServer, bind_device: bool) -> None:
    api_key = server.create_tenant("Earkey demo")  # A separate tenant has the default policy and no synthetic cohort.
    terminal.print(
        "Connect the phone to this computer's network. Its browser will warn about the self-signed certificate:\n"
        "continue with Advanced (Chrome) or Show Details (Safari). Ctrl-C stops the demo and deletes your samples.\n\n"
        f"Console for the phone's attempts: {escape(server.url)}/console#key={api_key}"
    )
    if bind_device:
        terminal.print("Only the browser that enrolls can verify. To start again, erase the user in the console.")
    with server.create_client(api_key) as client:
        PhoneBackend(client, bind_device=bind_device).run_forever()
