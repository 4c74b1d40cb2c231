"""What a desktop does that xdotool cannot: dropping files, and announcing the screen's density."""

import ctypes
from ctypes import c_char_p, c_int, c_long, c_void_p

CLIENT_MESSAGE, SELECTION_REQUEST, SELECTION_NOTIFY = 33, 30, 31
Event = c_long * 24  # every field of the events used here has a word to itself


class Xlib:
    def __init__(self, name):
        self.library = ctypes.CDLL("libX11.so.6")
        self.library.XOpenDisplay.restype = c_void_p
        self.display = c_void_p(self.library.XOpenDisplay(c_char_p(name.encode())))

    def __call__(self, name, *arguments):
        function = getattr(self.library, name)
        function.restype = c_long
        return function(self.display, *(c_long(a) if isinstance(a, int) else a for a in arguments))

    def atom(self, name):
        return self("XInternAtom", name.encode(), 0)

    def send(self, window, kind, *fields):
        self("XSendEvent", window, 0, 0, Event(kind, 0, 0, 0, window, *fields))
        self("XFlush")


def set_density(screen, dots_per_inch):
    xlib = Xlib(screen.name)
    text = f"Xft.dpi: {dots_per_inch}\n".encode()
    names = xlib.atom("RESOURCE_MANAGER"), xlib.atom("STRING")
    xlib("XChangeProperty", xlib("XDefaultRootWindow"), *names, 8, 0, text, len(text))
    xlib("XCloseDisplay")


def drop(screen, paths, x, y):
    """Plays the file manager's part in the XDND protocol."""
    target = int(screen.send("search", "--name", "^Kasane"))
    xlib = Xlib(screen.name)
    source = xlib("XCreateSimpleWindow", xlib("XDefaultRootWindow"), 0, 0, 1, 1, 0, 0, 0)
    uri_list = xlib.atom("text/uri-list")
    xlib("XSetSelectionOwner", xlib.atom("XdndSelection"), source, 0)
    for message, words in [
        ("XdndEnter", [5 << 24, uri_list]),
        ("XdndPosition", [0, x << 16 | y, 0, xlib.atom("XdndActionCopy")]),
        ("XdndDrop", []),
    ]:
        xlib.send(target, CLIENT_MESSAGE, xlib.atom(message), 32, source, *words)

    request = Event()
    while c_int(request[0]).value != SELECTION_REQUEST:
        xlib("XNextEvent", request)
    requestor, selection, kind, destination = request[5:9]
    text = "".join(path.as_uri() + "\r\n" for path in paths).encode()
    xlib("XChangeProperty", requestor, destination, kind, 8, 0, text, len(text))
    xlib.send(requestor, SELECTION_NOTIFY, selection, kind, destination)
    while c_int(request[0]).value != CLIENT_MESSAGE or request[5] != xlib.atom("XdndFinished"):
        xlib("XNextEvent", request)
    xlib("XCloseDisplay")
