"""Drives the viewer as a user does, with real mouse and key events."""

import base64
import io
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

import numpy as np
from harness import wait_until
from PIL import Image

KEYS = {
    "Enter": "\ue007",
    "Escape": "\ue00c",
    "PageUp": "\ue00e",
    "Tab": "\ue004",
    "Left": "\ue012",
    "Right": "\ue014",
}
SHIFT = "\ue008"
SELECT_ALL = "\ue009a\ue000"

# Notes each request's address and fate, before the page's own scripts run.
RECORD_REQUESTS = """
window.requests = [];
const original = window.fetch;
window.fetch = (url, options) => {
  const entry = {url, fate: 'open'};
  window.requests.push(entry);
  const reply = original(url, options);
  reply.then(() => { entry.fate = 'answered'; }, (error) => { entry.fate = error.name; });
  return reply;
};
"""


class Page:
    def __init__(self, browser, daemon, folder):
        self.browser, self.daemon, self.folder = browser, daemon, folder
        self.downloads = folder / "downloads"
        self.command("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(self.downloads))
        self.recorder = self.command("Page.addScriptToEvaluateOnNewDocument", source=RECORD_REQUESTS)
        self.emulate()

    def close(self):
        """What the console holds besides the daemon's own refusals."""
        self.script("if (location.protocol === 'http:') { localStorage.clear(); sessionStorage.clear(); }")
        self.command("Page.removeScriptToEvaluateOnNewDocument", **self.recorder)
        self.browser.get("about:blank")
        entries = self.browser.get_log("browser")
        return [e["message"] for e in entries if e["source"] != "network" or "/v1/" not in e["message"]]

    def command(self, name, /, **parameters):
        return self.browser.execute_cdp_cmd(name, parameters)

    def script(self, text, *arguments):
        return self.browser.execute_script(text, *arguments)

    def emulate(self, width=1200, height=700, theme="light"):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.command("Emulation.setDeviceMetricsOverride", **size)
        self.command(
            "Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme}]
        )

    def open(self, query="", root=None):
        """`root` is the address of the page, if that is not the daemon's own."""
        self.browser.get(f"{root or self.daemon.url + '/'}?{query}")
        return self

    @property
    def state(self):
        return dict(parse_qsl(urlsplit(self.browser.current_url).query))

    def numbers(self, key):
        """A parameter of the address, once it is there."""
        return np.array(wait_until(lambda: self.state.get(key), f"{key} in the address").split(","), float)

    def requests(self, part=""):
        return [entry for entry in self.script("return window.requests") if part in entry["url"]]

    def text(self, selector):
        """All that is visible of the matching elements."""
        return self.script(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter((e) => e.checkVisibility()).map((e) => e.innerText).join('\\n')",
            selector,
        )

    def shows(self, selector, text):
        wait_until(lambda: text in self.text(selector), f"{text!r} in {selector}")
        return self.text(selector)

    def find(self, selector):
        """The first matching element that is visible and not about to be replaced, once there is one."""
        visible = (
            "return [...document.querySelectorAll(arguments[0])]"
            ".find((e) => e.checkVisibility() && !e.closest('[aria-busy]'))"
        )
        return wait_until(lambda: self.script(visible, selector), selector)

    def click(self, selector):
        self.find(selector).click()

    def choose(self, name, value):
        self.find(f"select[name={name}]").find_element("css selector", f"option[value='{value}']").click()

    def type(self, selector, text):
        self.find(selector).send_keys(text + KEYS["Enter"])

    def press(self, *keys):
        for key in keys:
            self.browser.switch_to.active_element.send_keys(KEYS.get(key, key))

    def sharp(self):
        """Waits for the finished picture."""
        self.browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        self.find("#map[data-state=sharp]")
        return self

    @property
    def plot(self):
        """The picture inside its axes: x, y, width and height on the canvas, and the window that it shows."""
        return self.browser.execute_async_script(
            "import(new URL('viewer/map.js', location))"
            ".then((map) => arguments[0]({...map.layout().plot, window: map.extentOnShow()}))"
        )

    def position(self, u, v):
        """Where a point of the plane is on the canvas."""
        plot = self.plot
        left, right, bottom, top = plot["window"]
        x = plot["x"] + (u - left) / (right - left) * plot["width"]
        return np.array([x, plot["y"] + (top - v) / (top - bottom) * plot["height"]]).round()

    def mouse(self, kind, position, **more):
        corner = self.script("return document.getElementById('canvas').getBoundingClientRect()")
        x, y = position[0] + corner["x"], position[1] + corner["y"]
        self.command("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def hover(self, u, v):
        self.mouse("mouseMoved", self.position(u, v))

    def value(self):
        """The number under the cursor."""
        text = wait_until(lambda: self.text("#value:not(.stale)"), "the value under the cursor")
        return float(text.split()[0].replace("−", "-"))

    def scroll(self, u, v, pixels):
        self.mouse("mouseWheel", self.position(u, v), deltaX=0, deltaY=pixels)

    def drag(self, u, v, shift, with_shift_key=False):
        """Drags a point by so many pixels rightwards and downwards. With no shift, it is a click."""
        start, held = self.position(u, v), {"button": "left", "modifiers": 8 if with_shift_key else 0}
        self.mouse("mousePressed", start, clickCount=1, **held)
        for share in (0.25, 0.5, 0.75, 1):
            self.mouse("mouseMoved", start + share * np.array(shift), buttons=1, **held)
        self.mouse("mouseReleased", start + np.array(shift), clickCount=1, **held)

    def pick(self, u, v):
        self.drag(u, v, (0, 0))

    def canvas(self):
        """What is drawn, as rows of RGB."""
        address = self.script("return document.getElementById('canvas').toDataURL()")
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.split(",")[1]))).convert("RGB"))

    def color(self, u, v):
        x, y = self.position(u, v).astype(int)
        return tuple(int(level) for level in self.canvas()[y, x])

    def upload(self, name, content):
        """Chooses a file in the dialog of geometries."""
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if not self.text("#library-dialog"):
            self.click("#library-open")
        self.find("#file").send_keys(str(path))

    def drop(self, files):
        """Drops files, given as paths and texts, on the page. One in a folder comes with its folder."""
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        tops = sorted({str(self.folder / name.split("/")[0]) for name in files})
        data = {"items": [], "files": tops, "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            self.command("Input.dispatchDragEvent", type=kind, x=600, y=400, data=data)

    def budget(self):
        """The words of the budget's plot on show."""
        drawing = self.browser.execute_async_script(
            "fetch(arguments[0].src).then((reply) => reply.text()).then(arguments[1])",
            self.find("#budget img"),
        )
        return " ".join(" ".join(ElementTree.fromstring(drawing).itertext()).split())

    def mass(self, place, name):
        """The kg shown for a volume or a material, once it is weighed."""
        selector = f"{place} [data-mass='{name}']"
        figure, unit = wait_until(lambda: len(words := self.text(selector).split()) == 2 and words, selector)
        return float(figure.lstrip("≈")) * {"t": 1e3, "kg": 1, "g": 1e-3, "mg": 1e-6, "µg": 1e-9}[unit]

    def save(self, selector, name):
        """The file that a button saves."""
        self.click(selector)
        path = self.downloads / name
        wait_until(lambda: path.exists() and path.stat().st_size > 0, name)
        return path
