import re
from pathlib import Path

from earkey.biometrics.ear.quality import HINTS
from earkey.errors import CODES_BY_STATUS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "client_sdk/js/README.md", *(ROOT / "docs").glob("*.md")]
SERVING = ("api", "biometrics", "features")
NEVER_OVER_HTTP = {"bad_ear_models", "bad_prior", "invalid_ledger", "unknown_tenant", "tenant_exists"}


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_error_code_of_the_api_is_in_the_reference():
    source = "".join(path.read_text() for name in SERVING for path in (ROOT / "service/earkey" / name).rglob("*.py"))
    raised = set(re.findall(r'(?:EarkeyError|UnusableSample)\(\s*"(\w+)"', source)) - NEVER_OVER_HTTP
    reference = (ROOT / "docs/errors.md").read_text() + (ROOT / "docs/samples.md").read_text()
    assert "wrong_units" in raised
    assert [code for code in raised.union(HINTS, *CODES_BY_STATUS.values()) if f"`{code}`" not in reference] == []


def test_every_link_between_pages_resolves():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
