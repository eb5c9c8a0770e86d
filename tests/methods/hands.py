"""Three ways to work a page, each through real input events alone. Chances are given in hundredths."""

from math import atan2, cos, hypot, pi, sin

from tests.support.careless import centre


def _along_bar(widget, state, now, value):
    box = widget.locator(".track").nth(state).bounding_box()
    return [(box["x"] + box["width"] * at / 100, box["y"] + 10) for at in (now, value)]


def _along_scale(widget, state, now, value):
    box = widget.locator(".lane").nth(state).bounding_box()
    return [(box["x"] + box["width"] / 2, box["y"] + box["height"] * (1 - at / 100)) for at in (now, value)]


def _over_grid(widget, state, now, value):
    x, y = centre(widget.locator(".case").nth(max(value - 1, 0)))
    return [(x, y)] if value else [(x, y), (x - 40, y)]


def _round_wheel(widget, state, now, value):
    (x, y), knob = centre(widget.locator(".wheel")), centre(widget.locator(f"[data-state='{state}'] .knob"))
    start, radius = atan2(x - knob[0], y - knob[1]), hypot(x - knob[0], y - knob[1])
    angles = [start + 2 * pi * (value - now) / 100 * part for part in (0, 0.2, 0.6, 1)]
    return [(x - radius * sin(angle), y - radius * cos(angle)) for angle in angles]


STROKES = {"bar": _along_bar, "scale": _along_scale, "frequency": _over_grid, "wheel": _round_wheel}
"""Where to drag for a value, judged from the picture. A method that is not here is set by its step buttons."""


class Hand:
    def __init__(self, page):
        self.page = page

    def give(self, widget, hundredths):
        """Set each state but the last, locking each before going on; or type them."""
        sliders = widget.locator("[type=range]")
        if not sliders.count():
            return self._type(widget, hundredths[:1] if len(hundredths) == 2 else hundredths)
        for state, value in enumerate(hundredths[:-1]):
            if state:
                self.tick(widget.locator("[type=checkbox]").nth(state - 1))
            self.slide(widget, state, value)
        return None

    def _type(self, widget, hundredths):
        for state, value in enumerate(hundredths):
            self.reach(widget.locator("input").nth(state))
            self.page.keyboard.press("ControlOrMeta+a")
            self.page.keyboard.insert_text(f"{value}%")


class Keyboard(Hand):
    def reach(self, locator):
        for _ in range(80):
            if locator.evaluate("target => target === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab does not reach {locator}")

    def press(self, locator):
        self.reach(locator)
        self.page.keyboard.press("Enter")

    def tick(self, locator):
        self.reach(locator)
        self.page.keyboard.press("Space")

    def pick(self, radios, index):
        self.tick(radios.first)
        for _ in range(index):
            self.page.keyboard.press("ArrowDown")

    def slide(self, widget, state, value):
        slider = widget.locator("[type=range]").nth(state)
        self.reach(slider)
        change = value - int(slider.input_value())
        tens, ones = divmod(abs(change), 10)
        large, small = ("PageUp", "ArrowRight") if change > 0 else ("PageDown", "ArrowLeft")
        for key in [large] * tens + [small] * ones or ["Space"]:
            self.page.keyboard.press(key)

    def go_on(self, button):
        self.page.keyboard.press("Enter")


class Pointer(Hand):
    SHORTEST_DRAG = 1

    def press(self, locator):
        """Whatever lies on top at the element's centre gets the press."""
        locator.scroll_into_view_if_needed()
        self.stroke([centre(locator)])

    reach = tick = go_on = press

    def pick(self, radios, index):
        self.press(radios.nth(index))

    def slide(self, widget, state, value):
        row = widget.locator(".share").nth(state)
        if "active" not in row.get_attribute("class"):
            self.press(row.locator("label"))
        now = int(row.locator("[type=range]").input_value())
        stroke = STROKES.get(widget.get_attribute("data-method"))
        if stroke and not 0 < abs(value - now) < self.SHORTEST_DRAG:
            self.stroke(stroke(widget, state, now, value))
        else:
            for step in [1] * (value - now) + [-1] * (now - value) or [1, -1]:
                self.press(row.locator(f"[data-step='{step}']"))


class Mouse(Pointer):
    def stroke(self, points):
        self.page.mouse.move(*points[0])
        self.page.mouse.down()
        for point in points[1:]:
            self.page.mouse.move(*point)
        self.page.mouse.up()


class Finger(Pointer):
    """The page needs `has_touch`."""

    SHORTEST_DRAG = 5  # a shorter one is a tap, so a person takes the step buttons

    def __init__(self, page):
        super().__init__(page)
        self._screen = page.context.new_cdp_session(page)

    def stroke(self, points, ending="touchEnd"):
        for at, (x, y) in enumerate(points):
            self._touch("touchMove" if at else "touchStart", [{"x": x, "y": y}])
        self._touch(ending, [])

    def _touch(self, kind, points):
        self._screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
