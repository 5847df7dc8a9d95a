"""A page object for the console."""

from playwright.sync_api import expect


class Console:
    def __init__(self, page, api_key):
        self.page = page
        self.dialog, self.alert = page.get_by_role("dialog"), page.get_by_role("alert")
        self.heading = page.get_by_role("heading", level=1)
        page.goto(f"/console#key={api_key}")
        expect(self.heading).to_be_focused()

    def open_view(self, title):
        self.page.get_by_role("navigation", name="Views").get_by_role("link", name=title).click()
        expect(self.heading).to_have_text(title)

    def open_user(self, user_id):
        self.open_view("Users")
        self.page.get_by_role("link", name=user_id, exact=True).click()
        expect(self.heading).to_have_text(user_id)

    def get_button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def click(self, name, within=None):
        self.get_button(name, within).click()

    def get_card(self, title):
        return self.page.get_by_role("region", name=title)

    def get_tile(self, label):
        return self.page.get_by_role("group", name=label)

    def get_row(self, text):
        return self.page.get_by_role("row").filter(has_text=text)

    def expect_text(self, text):
        expect(self.page.get_by_text(text)).to_be_visible()
