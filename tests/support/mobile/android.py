"""A stand-in Android device on loopback, for the real adb client and a real adb server of the test's own.

Its log lines are written from Android's documented shapes, not recorded.
"""

import io
import os
import re
import shlex
import socket
import struct
import subprocess
import threading
import time
import zipfile
from contextlib import contextmanager, suppress

from tests.support.mobile.apps import behaviour, screen

FRAMEWORK = "/usr/share/android-framework-res/framework-res.apk"
MANIFEST = """
<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="com.example.shop">
  <application>{}</application>
</manifest>
"""
LAUNCHER = """
<activity android:name="{}"><intent-filter>
  <action android:name="android.intent.action.MAIN"/><category android:name="android.intent.category.LAUNCHER"/>
</intent-filter></activity>
"""
# (level and tag, whether the app itself logs it, text)
SYMPTOMS = {
    "java-crash": [
        ("E/AndroidRuntime", True, "FATAL EXCEPTION: main"),
        ("E/AndroidRuntime", True, "Process: {app}, PID: {pid}"),
        ("E/AndroidRuntime", True, "java.lang.IllegalStateException: no cart"),
    ],
    "js-crash": [
        ("E/AndroidRuntime", True, "FATAL EXCEPTION: mqt_native_modules"),
        ("E/AndroidRuntime", True, "Process: {app}, PID: {pid}"),
        ("E/AndroidRuntime", True, "com.facebook.react.common.JavascriptException: TypeError: no cart"),
    ],
    "native-crash": [
        (
            "F/libc",
            True,
            "Fatal signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0 in tid {pid} (om.example.shop)",
        ),
        ("F/DEBUG", False, "pid: {pid}, tid: {pid}, name: om.example.shop  >>> {app} <<<"),
    ],
    "anr": [
        ("E/ActivityManager", False, "ANR in {app} ({app}/.MainActivity)"),
        ("E/ActivityManager", False, "PID: {pid}"),
        ("E/ActivityManager", False, "Reason: Input dispatching timed out"),
    ],
    "flutter-exception": [
        ("E/flutter", True, "[ERROR:dart_vm_initializer.cc(41)] Unhandled Exception: Bad state: no cart")
    ],
    # FlutterError.dumpErrorToConsole, in assertions.dart: any error after the first, and the first in a release build.
    "flutter-second-error": [("I/flutter", True, "Another exception was thrown: Bad state: no cart")],
    "flutter-grey-screen": [
        ("I/flutter", True, "Bad state: no cart"),
        ("I/flutter", True, "#0      Cart.build (package:shop/cart.dart:9)"),
        ("I/flutter", True, "#1      ComponentElement.performRebuild (package:flutter/src/widgets/framework.dart:57)"),
    ],
    # What the console of React Native 0.89 prints when ExceptionsManager.js gets an error from an error boundary.
    "js-render-error": [
        ("E/ReactNativeJS", True, "{{ [TypeError: no cart]"),
        ("E/ReactNativeJS", True, r"  componentStack: '\n    at Cart (index.android.bundle:1:2345)',"),
        ("E/ReactNativeJS", True, "  isComponentError: true }}"),
    ],
    # Its earlier versions log the message, which ends with the component stack.
    "older-js-render-error": [
        ("E/ReactNativeJS", True, "TypeError: no cart"),
        ("E/ReactNativeJS", True, ""),
        ("E/ReactNativeJS", True, "This error is located at:"),
        ("E/ReactNativeJS", True, "    in Cart"),
    ],
}
FATAL = ("java-crash", "js-crash", "native-crash", "exit")


def manifest(*activities):
    return MANIFEST.format("".join(LAUNCHER.format(name) for name in activities or [".MainActivity"])).strip()


def build_apk(folder, code="", activities=()):
    (folder / "assets").mkdir(parents=True)
    (folder / "assets/code.txt").write_text(code)
    (folder / "AndroidManifest.xml").write_text(manifest(*activities))
    options = ["-M", "AndroidManifest.xml", "-A", "assets", "-I", FRAMEWORK, "-F", "app.apk"]
    subprocess.run(["aapt", "package", *options], cwd=folder, check=True)
    return folder / "app.apk"


def log_of(symptom, app, pid):
    started = [("I/ActivityManager", False, "Start proc {pid}:{app}/u0a190 for top-activity")]
    return [
        f"12-10 21:31:01.059 {tag}({pid if own else 539:5}): {text.format(app=app, pid=pid)}"
        for tag, own, text in started + SYMPTOMS.get(symptom, [])
    ]


@contextmanager
def adb_server(adb, monkeypatch):
    """On a port of its own, and blind to USB, to emulators' ports and to mDNS."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    blind = {"ADB_USB": "0", "ADB_EMU": "0", "ADB_MDNS": "0", "ADB_LOCAL_TRANSPORT_MAX_PORT": "0"}
    for name, value in {**blind, "ANDROID_ADB_SERVER_PORT": str(port)}.items():
        monkeypatch.setenv(name, value)
    argv = [adb, "-L", f"tcp:{port}", "nodaemon", "server"]
    with subprocess.Popen(argv, env=os.environ, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: _listens(port))
            yield
        finally:
            server.kill()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Android:
    """`avd=None` makes it a phone. `lose_at` is the start of a command at which it goes away."""

    def __init__(self, avd="Pixel_9", authorized=True):
        self.avd, self.authorized = avd, authorized
        self.lose_at = self.install_error = self._crashed = None
        self.commands, self.log, self.assets = [], [], {}
        self.pid, self.alive = 4000, False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._gone = False
        self.serial = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def plug_in(self):
        self.lose_at, self._gone = None, False
        subprocess.run(["adb", "disconnect", self.serial], capture_output=True)
        with subprocess.Popen(["adb", "connect", self.serial], stdout=subprocess.DEVNULL) as connecting:
            state = "device" if self.authorized else "unauthorized"
            wait_until(lambda: f"{self.serial}\t{state}" in subprocess.check_output(["adb", "devices"], text=True))
            connecting.kill()  # it waits for someone to accept the prompt
        return self

    def close(self):
        self._gone = True
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while connection := self._listener.accept()[0]:
                threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection):
        def send(command, first, second, data=b""):
            word = struct.unpack("<I", command)[0]
            connection.sendall(struct.pack("<6I", word, first, second, len(data), sum(data), word ^ 0xFFFFFFFF) + data)

        def finish(stream, data):
            send(b"WRTE", stream, stream, data)
            send(b"CLSE", stream, stream)

        uploads = {}
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with connection, connection.makefile("rb") as reader, suppress(OSError, struct.error):
            while not self._gone:
                command, stream, _, size = struct.unpack("<4s3I8x", reader.read(24))
                data = reader.read(size)
                if command == b"CNXN" and self.authorized:
                    send(b"CNXN", 0x01000001, 1 << 20, b"device::ro.product.model=Stand_in;features=shell_v2,cmd")
                elif command == b"CNXN" or (command == b"AUTH" and stream == 2):
                    send(b"AUTH", 1, 0, os.urandom(20))
                elif command == b"OPEN":
                    service, _, line = data.rstrip(b"\0").decode().partition(":")
                    words = shlex.split(line)
                    self.commands.append(" ".join(words))
                    if self.lose_at and self.commands[-1].startswith(self.lose_at):
                        self._gone = True
                        return
                    send(b"OKAY", stream, stream)
                    if "-S" in words and "install" in words:
                        uploads[stream] = (int(words[words.index("-S") + 1]), bytearray())
                    else:
                        finish(stream, self._framed(service, self._run(words)))
                elif command == b"WRTE" and stream in uploads:
                    send(b"OKAY", stream, stream)
                    total, content = uploads[stream]
                    content += data
                    if len(content) >= total:
                        finish(stream, self._install(content).encode())

    @staticmethod
    def _framed(service, output):
        """The second shell protocol carries an exit code. Here a command fails by returning None."""
        data = output.encode() if isinstance(output, str) else output or b""
        framed = struct.pack("<BI", 1, len(data)) + data + struct.pack("<BIB", 3, 1, output is None)
        return framed if ",v2" in service else data

    def _install(self, content):
        with zipfile.ZipFile(io.BytesIO(content)) as apk:
            assets = {name[7:]: apk.read(name).decode() for name in apk.namelist() if name.startswith("assets/")}
        if self.assets and assets.get("signature.txt") != self.assets.get("signature.txt"):
            return "Failure [INSTALL_FAILED_UPDATE_INCOMPATIBLE: signatures do not match]\n"
        if self.install_error or behaviour(assets["code.txt"]) == "bad-manifest":
            return f"Failure [{self.install_error or 'INSTALL_PARSE_FAILED_MANIFEST_MALFORMED'}]\n"
        self.assets = assets
        return "Success\n"

    def _run(self, words):
        code = self.assets.get("code.txt", "")
        match words:
            case ["getprop"]:
                return f"[ro.boot.qemu]: [1]\n[ro.boot.qemu.avd_name]: [{self.avd}]\n" if self.avd else ""
            case ["getprop", "sys.boot_completed"]:
                return "1\n"
            case ["am", "start", *_, component]:
                return self._start(component, code)
            case ["am", "force-stop", _] | ["logcat", "-c"]:
                self.log, self.alive = [], False
                return ""
            case ["logcat", "-d", *_]:
                return "\n".join(["--------- beginning of main", *self.log, ""])
            case ["pidof", _]:
                return f"{self.pid}\n" if self.alive else None
            case ["screencap", "-p"]:
                return screen(code)
            case ["uiautomator", "dump"]:
                return " ".join(re.findall(r"'(.*?)'", code))
        return None

    def _start(self, component, code):
        app, _, activity = component.partition("/")
        if not activity.endswith(".MainActivity"):
            return f"Error type 3\nError: Activity class {{{component}}} does not exist.\n"
        symptom = behaviour(code)
        if symptom == "crash-once":
            symptom = None if code == self._crashed else "java-crash"
            self._crashed = code
        self.pid += 1
        self.alive = symptom not in FATAL
        neighbours = [line for each in SYMPTOMS for line in log_of(each, f"{app}.other", 999)]
        prints = self.assets.get("prints.txt", "").splitlines()
        self.log += [*neighbours, *log_of(symptom, app, self.pid)]
        self.log += [f"12-10 21:31:02.000 I/flutter ({self.pid:5}): {line}" for line in prints]
        return "Status: ok\n"
