"""`/capture` on small screens, in landscape, with large text and with long text."""

import itertools

import pytest
from playwright.sync_api import expect

BOXES_SCRIPT = """() => [...document.querySelectorAll("header, video, section > *")]
    .map((element) => ({ name: element.outerHTML.slice(0, 40), ...element.getBoundingClientRect().toJSON() }))
    .filter((box) => box.height)"""
VIEWPORTS = [(320, 568), (390, 664), (667, 320), (844, 340)]


def check_layout(page):
    for (width, height), font_size in itertools.product(VIEWPORTS, (16, 32)):
        page.set_viewport_size({"width": width, "height": height})
        devtools = page.context.new_cdp_session(page)
        devtools.send("Page.setFontSizes", {"fontSizes": {"standard": font_size}})
        case = f"{width} x {height}, {font_size} px"
        assert page.evaluate("parseFloat(getComputedStyle(document.body).fontSize)") >= 0.9 * font_size, case
        assert page.evaluate("document.documentElement.scrollWidth") <= width, case
        for a, b in itertools.combinations(page.evaluate(BOXES_SCRIPT), 2):
            overlap_x = min(a["right"], b["right"]) - max(a["left"], b["left"])
            overlap_y = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert min(overlap_x, overlap_y) < 1, (case, a["name"], b["name"])


@pytest.mark.parametrize("locale", ["en", "de"])
def test_no_element_overlaps_another_or_overflows(new_phone, sqlite_tenant, locale):
    client = sqlite_tenant.client
    client.update_policy(display_name="Acme" * 15, allowed_return_urls=["acme://done"])
    options = {"consent": "form-1", "description": "x" * 200, "return_url": "acme://done"}
    issued = client.create_challenge("u1", "enroll", **options)
    phone = new_phone(locale=locale)
    phone.open_link(issued.capture_url)
    expect(phone.page.get_by_role("checkbox")).to_be_visible()
    check_layout(phone.page)
    phone.give_consent()
    expect(phone.start_button).to_be_visible()
    check_layout(phone.page)
    client.cancel_challenge(issued.id)
    phone.page.reload()
    expect(phone.page.locator(".icon")).to_be_visible()
    check_layout(phone.page)
