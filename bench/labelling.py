"""How long an annotator waits between a key press and the next item, in a real browser."""

import shutil
import statistics
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

from tests.rig.service import Service

CHROMIUM_ARGUMENTS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PASSWORD = "a simulated annotator's password"
PRESSES = 40
# Faster than anyone reads, so that the page's supply of items is under strain.
READING_MS = 200

# From the key event's own time until the frame that holds the next item has been painted.
WATCH = """() => {
  const card = document.getElementById("card");
  let pressedAt;
  window.waits = [];
  addEventListener("keydown", (event) => { pressedAt = event.timeStamp; }, { capture: true });
  new MutationObserver(() => {
    if (card.dataset.reqId) requestAnimationFrame(() => setTimeout(() => waits.push(performance.now() - pressedAt)));
  }).observe(card, { attributeFilter: ["data-req-id"] });
}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_ARGUMENTS)


def accept_invitation(page: Page, link: str) -> None:
    """By keyboard alone."""
    page.goto(link)
    page.wait_for_selector("#password:focus")
    for next_key in ("Tab", "Enter"):
        page.keyboard.insert_text(PASSWORD)
        page.keyboard.press(next_key)
    page.wait_for_selector("#sign-out")


def measure(service: Service) -> dict[str, float]:
    """Labels 40 items as `simulated-bench`. The queue must have more than that to offer."""
    link = service.run("invite", "simulated-bench", "--url", service.url).stdout.strip()
    with chromium() as browser:
        # Playwright's waits evaluate text, which the page's policy forbids.
        page = browser.new_context(bypass_csp=True).new_page()
        accept_invitation(page, link)
        page.wait_for_selector("#card")
        page.evaluate(WATCH)
        for items_done in range(1, PRESSES + 1):
            page.wait_for_timeout(READING_MS)
            for _ in range(page.locator(".metric").count()):
                page.keyboard.press("12"[items_done % 2])
            page.wait_for_function("count => waits.length >= count", arg=items_done)
        waits = page.evaluate("waits")
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url("**/sign-in/")
    return {"median_ms": round(statistics.median(waits), 1), "worst_ms": round(max(waits), 1)}
