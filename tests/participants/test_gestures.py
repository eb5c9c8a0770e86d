"""A new screen ignores the tail of the last gesture, and nothing else."""

import pytest

from tests.support.careless import PHONE, CarelessFinger, centre

# A button that fills the screen, counts its clicks, and announces a new screen after each.
_COUNTER = """async () => {
  const { newScreen } = await import("/static/js/gestures.js");
  const button = Object.assign(document.createElement("button"), { id: "counter", textContent: "0" });
  Object.assign(button.style, { position: "fixed", inset: 0, zIndex: 9 });
  button.onclick = () => { button.textContent++; newScreen(); };
  document.body.append(button);
}"""


@pytest.fixture
def finger(lab, new_page):
    page = new_page(**PHONE)
    page.goto(lab.create()["join_url"])
    page.evaluate(_COUNTER)
    return CarelessFinger(page)


def clicks(finger):
    return int(finger.page.inner_text("#counter"))


def test_steady_tapping_counts_once_wherever_it_wanders_and_a_pause_ends_it(finger):
    counter = finger.page.locator("#counter")
    finger.tap(counter)
    finger.drum([centre(counter)] * 3 + [(40, 60), (320, 600), (40, 60)])
    assert clicks(finger) == 1
    finger.tap(counter)
    assert clicks(finger) == 2


def test_keys_and_screen_readers_need_no_pause_but_a_held_key_counts_once(finger):
    page = finger.page
    page.focus("#counter")
    for _ in range(3):
        page.keyboard.press("Enter")
    page.locator("#counter").evaluate("(button) => button.click()")
    assert clicks(finger) == 4
    for _ in range(5):
        page.keyboard.down("Enter")
    assert clicks(finger) == 5
