"""nginx on loopback, with the configuration that the project ships."""

import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from earkey.tools.demo.server import find_free_port
from tests.postgres import find_daemon
from tests.tenant import wait_until

CONFIG_PATH = Path(__file__).parents[1] / "deploy/nginx.conf"


@contextmanager
def run_proxy(directory, servers):
    """Yields its URL."""
    nginx = find_daemon("nginx")
    port = find_free_port()
    upstreams = "".join(f"server 127.0.0.1:{server.port} max_fails=0;" for server in servers)
    site = CONFIG_PATH.read_text().replace("server earkey:8000 max_fails=0;", upstreams)
    site = site.replace("listen 8000", f"listen 127.0.0.1:{port}")
    paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (directory / "nginx.conf").write_text(f"daemon off; pid pid; error_log log; events {{}} http {{ {paths}\n{site} }}")

    def is_ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/healthz", trust_env=False).is_success

    with subprocess.Popen([nginx, "-p", directory, "-e", "log", "-c", "nginx.conf"]) as process:
        try:
            wait_until(is_ready)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
