"""Chromium with a fake camera. A script error, a CSP violation or a request to another host fails the test."""

import shutil
from functools import partial

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.e2e.phone import Phone
from tests.postgres import require_program

TIMEOUT_MS = 60_000  # Only a failing test waits this long.
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--use-fake-device-for-media-stream",
]


# Not session-scoped: Playwright keeps an event loop running, which would break `asyncio.run` in other tests.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        require_program("Chromium")
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture
def new_page(browser, sqlite_server):
    """Returns a function that opens a page in a new context. Its keywords are those of `Browser.new_context`."""
    errors = []

    def on_console(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            errors.append(message.text)

    def create_page(base_url=sqlite_server.url, **options):
        def on_request(request):
            if not request.url.startswith((base_url, sqlite_server.url, "data:", "blob:")):
                errors.append(request.url)

        page = browser.new_context(base_url=base_url, reduced_motion="reduce", **options).new_page()
        page.set_default_timeout(TIMEOUT_MS)
        page.on("console", on_console)
        page.on("pageerror", errors.append)
        page.on("request", on_request)
        return page

    yield create_page
    for context in browser.contexts:
        context.close()
    assert errors == []


@pytest.fixture
def new_phone(new_page):
    return partial(Phone, new_page)


@pytest.fixture
def verify_challenge(sqlite_tenant):
    """A challenge to verify the user `u1`, who is enrolled as the genuine subject."""
    sqlite_tenant.enroll()
    return sqlite_tenant.client.create_challenge("u1", "verify", ttl_seconds=900)
