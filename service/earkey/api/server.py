"""Runs the app under uvicorn."""

import os
import signal
import sys
import tempfile
from pathlib import Path

import uvicorn

from earkey.settings import load_settings
from earkey.storage.migrate import open_database

_DRAIN_SECONDS = 20
_KEEP_ALIVE_SECONDS = 75  # Longer than a proxy's, so that the proxy is the one to close an idle connection.
_THREAD_COUNT_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def run_server(
    host: str, port: int, workers: int, certificate: Path | None = None, private_key: Path | None = None
) -> None:
    """Migrate, load the models, and listen until SIGTERM or SIGINT."""
    for name in _THREAD_COUNT_VARIABLES:
        os.environ.setdefault(name, "1")
    settings = load_settings()
    open_database(settings).engine.dispose()
    # uvicorn raises the signal again once it has drained. Without a handler that would skip the clean-up below.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with tempfile.TemporaryDirectory(prefix="earkey-metrics-") as metrics_directory:
        # The libraries read these variables as they are imported, hence the imports below.
        if workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics_directory
        from earkey.telemetry import configure_logs, log

        if workers > 1:
            from earkey.biometrics.ear.models import EarModels
            from earkey.biometrics.engines import load_engines

            # Fail once and clearly here, not in each worker as it is restarted.
            load_engines(EarModels(settings.model_dir))
        configure_logs()
        log.info("starting", url=f"http{'s' if certificate else ''}://{host}:{port}", workers=workers)
        uvicorn.run(
            "earkey.app:create_worker_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            ws="none",
            # X-Forwarded-Proto only sets the scheme of the `capture_url` that the same request receives.
            forwarded_allow_ips="*",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
            ssl_certfile=certificate,
            ssl_keyfile=private_key,
        )
