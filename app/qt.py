"""Starts Qt, or says which system library it lacks instead of letting it abort."""

from __future__ import annotations

import builtins
import ctypes
import os
import sys
from typing import TYPE_CHECKING

from xcyt.errors import XcytError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

# Library: its package on Debian and Ubuntu, and on Fedora.
_TO_DRAW = {
    "libEGL.so.1": ("libegl1", "mesa-libEGL"),
    "libGL.so.1": ("libgl1", "mesa-libGL"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_FOR_X11 = {
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}


def require_qt(*, window: bool) -> None:
    """Load Qt, having checked that it can draw here, and show a window if one is wanted."""
    if sys.platform == "linux":
        _check_libraries(window=window)
    plain_import = builtins.__import__
    import PySide6.QtCore  # noqa: F401

    # PySide's own reads the source of every later module, for an option that Xcyt does not use.
    builtins.__import__ = plain_import


def _check_libraries(*, window: bool) -> None:
    needed = dict(_TO_DRAW)
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if window and (platform == "xcb" or not (platform or os.environ.get("WAYLAND_DISPLAY"))):
        if not os.environ.get("DISPLAY"):
            raise XcytError(
                "there is no display to open the window on; "
                "`xcyt --help` lists the commands that need none"
            )
        needed |= _FOR_X11
    missing = {name: packages for name, packages in needed.items() if not _loads(name)}
    if missing:
        debian, fedora = (" ".join(names) for names in zip(*missing.values(), strict=True))
        raise XcytError(
            f"Qt needs {', '.join(missing)}. Install with `sudo apt install {debian}` "
            f"(Debian, Ubuntu) or `sudo dnf install {fedora}` (Fedora)"
        )


def headless_qt() -> QApplication:
    """The running application, or a new one that draws pages with no display."""
    require_qt(window=False)
    from PySide6.QtWidgets import QApplication

    running = QApplication.instance()
    if isinstance(running, QApplication):
        return running
    # Elsewhere the native platform needs no display, and only it finds the system's fonts.
    return QApplication(["xcyt", "-platform", "offscreen"] if sys.platform == "linux" else ["xcyt"])


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
