"""The labelling page, driven as a person would drive it."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from bench.labelling import PASSWORD


class Desk:
    def __init__(self, page):
        self.page = page
        self.card = page.locator("#card")

    def open(self, segment, **query):
        self.page.goto(f"/label/?{urlencode({'segment': segment, **query})}")
        return self

    @property
    def req_id(self):
        expect(self.card).to_be_visible()
        return self.card.get_attribute("data-req-id")

    @property
    def answers(self):
        expect(self.card).to_be_visible()
        return self.page.locator(".answer .prose").all_inner_texts()

    @property
    def answer_or_standstill(self):
        return self.page.locator(".answer .prose:visible, #standstill h2:visible").inner_text()

    def press(self, *keys):
        """Returns the item that was on the screen."""
        req_id = self.req_id
        for key in keys:
            self.page.keyboard.press(key)
        return req_id

    def write_note(self, text):
        self.press("n")
        self.page.keyboard.type(text)
        self.press("Escape")

    def sign_in(self, name, password=PASSWORD):
        expect(self.page.get_by_label("Username")).to_be_focused()
        for text, next_key in ((name, "Tab"), (password, "Enter")):
            self.page.keyboard.insert_text(text)
            self.page.keyboard.press(next_key)

    def expect_saved(self):
        expect(self.page.locator("#saving")).to_have_text("All saved")

    def expect_heading(self, text):
        expect(self.page.get_by_role("heading", name=text)).to_be_visible()

    def expect_alert(self, text):
        expect(self.page.get_by_role("alert")).to_contain_text(text, use_inner_text=True)
