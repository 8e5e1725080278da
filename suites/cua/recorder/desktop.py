"""Starts a temporary Chinese desktop with its own home and network. All its processes end with it."""

import os
import subprocess
import sys
import time
from pathlib import Path

HOME = Path("/home/user")
OUT = Path("/run/out")
Size = tuple[int, int]

_CODE = Path(__file__).parent
_ENV = {
    "PATH": "/usr/bin:/bin",
    "HOME": str(HOME),
    "USER": "user",
    "LANG": "zh_CN.UTF-8",
    "LANGUAGE": "zh_CN",
    "TZ": "Asia/Shanghai",
    "DISPLAY": ":0",
    "XDG_RUNTIME_DIR": "/run/user",
    "GTK_OVERLAY_SCROLLING": "0",
    "SAL_USE_VCLPLUGIN": "gtk3",
    "ACCESSIBILITY_ENABLED": "1",
    "PYTHONPATH": "/run/code",
    "PYTHONDONTWRITEBYTECODE": "1",
}
_SYSTEM = {
    "passwd": f"user:x:1000:1000:user:{HOME}:/bin/sh\n",
    "group": "user:x:1000:\n",
    "hosts": "127.0.0.1 localhost desktop\n",
}
# Blinking and animations are off, because the recorder waits for the screen to stop changing.
_GTK = """[Settings]
gtk-font-name=Noto Sans CJK SC 10
gtk-cursor-blink=false
gtk-enable-animations=false
"""


def build_command(out: Path, arguments: list[str]) -> list[str]:
    """Build the command that runs `recorder.inside` on a new desktop, with `out` mounted at OUT."""
    mounts = ["--ro-bind", str(_CODE), "/run/code/recorder", "--bind", str(out), str(OUT)]
    for name, content in _SYSTEM.items():
        (out / name).write_text(content)
        mounts += ["--ro-bind", str(out / name), f"/etc/{name}"]
    return [
        *("bwrap", "--unshare-all", "--die-with-parent", "--uid", "1000", "--gid", "1000", "--hostname", "desktop"),
        *(word for top in ("/usr", "/etc", "/var") for word in ("--ro-bind", top, top)),
        *(word for name in ("bin", "sbin", "lib", "lib64") for word in ("--symlink", f"usr/{name}", f"/{name}")),
        *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", str(HOME), "--chdir", str(HOME)),
        *("--perms", "0700", "--dir", "/run/user", *mounts, "--clearenv"),
        *(word for pair in _ENV.items() for word in ("--setenv", *pair)),
        *("dbus-run-session", sys.executable, "-m", "recorder.inside", *arguments),
    ]


def write(name: str, content: str | bytes) -> Path:
    """Write a file in the desktop's home and return its path."""
    path = HOME / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def spawn(*words: str | Path) -> None:
    subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def start(size: Size) -> None:
    write(".config/gtk-3.0/settings.ini", _GTK)
    os.mkdir("/tmp/.X11-unix")
    spawn("Xvfb", ":0", "-screen", "0", f"{size[0]}x{size[1]}x24", "-nolisten", "tcp", "-noreset", "-dpi", "96")
    _wait_for_output("xdpyinfo", "screen #0")
    spawn("openbox")
    _wait_for_output("xprop -root _NET_SUPPORTING_WM_CHECK", "window id")


def _wait_for_output(probe: str, expected: str) -> None:
    for _ in range(300):
        if expected in subprocess.run(probe.split(), capture_output=True, text=True, check=False).stdout:
            return
        time.sleep(0.1)
    raise RuntimeError(f"The desktop did not start: {probe}")
