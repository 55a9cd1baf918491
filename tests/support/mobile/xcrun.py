"""A stand-in for `xcrun simctl`, with one iPhone. Its state is a JSON file in the home folder."""

import json
import plistlib
import sys
from pathlib import Path

from apps import behaviour, screen

UDID = "5E1F0000-0000-4000-8000-000000000001"
STATE = Path.home() / "simulator.json"


def launch(state, bundle_id):
    state["pid"] += 1
    symptom = behaviour(state["code"])
    state["alive"] = symptom != "native-crash"
    state["booted"] = symptom != "shut-down"
    state["log"] = state["prints"] + ["Unhandled Exception: Bad state: no cart"] * (symptom == "flutter-exception")
    reports = Path.home() / "Library/Logs/DiagnosticReports"
    reports.mkdir(parents=True, exist_ok=True)
    body = {"coalitionName": f"com.apple.CoreSimulator.SimDevice.{UDID}", "exception": {"type": "EXC_BAD_ACCESS"}}
    header = {"bundleID": "com.example.other" if state["alive"] else bundle_id}
    (reports / f"Runner-{state['pid']}.ips").write_text(f"{json.dumps(header)}\n{json.dumps(body, indent=2)}")
    print(f"{bundle_id}: {state['pid']}")


def install(state, app):
    state["code"] = (app / "code.txt").read_text()
    if behaviour(state["code"]) == "bad-manifest":
        sys.exit("An error was encountered processing the command: Missing bundle ID.")
    state["prints"] = [line for file in app.glob("prints.txt") for line in file.read_text().splitlines()]
    state["id"] = plistlib.loads((app / "Info.plist").read_bytes())["CFBundleIdentifier"]


def simctl(state, words):
    match words:
        case ["list", "devices", "--json"]:
            phone = {"udid": UDID, "name": "iPhone 17", "isAvailable": True}
            phone["state"] = "Booted" if state["booted"] else "Shutdown"
            print(json.dumps({"devices": {"com.apple.CoreSimulator.SimRuntime.iOS-26-0": [phone]}}))
        case ["boot" | "shutdown" as verb, _]:
            state["booted"] = verb == "boot"
        case _ if not state["booted"]:
            sys.exit("Unable to lookup in current state: Shutdown")
        case ["install", _, app]:
            install(state, Path(app))
        case ["launch", *_, bundle_id]:
            launch(state, bundle_id)
        case ["spawn", _, "launchctl", "list"]:
            print(f"{state['pid'] if state['alive'] else '-'}\t0\tUIKitApplication:{state['id']}[1a2b][rb-legacy]")
        case ["spawn", _, "log", *_, predicate] if f"processID == {state['pid']}" in predicate:
            for line in state["log"]:
                print(f"2026-02-04 22:50:20.275 Df Runner[{state['pid']}:1a2b] (Flutter) flutter: {line}")
        case ["io", _, "screenshot", file]:
            Path(file).write_bytes(screen(state["code"]))
        case _ if words[0] != "bootstatus":
            sys.exit(f"The stand-in cannot run: simctl {words}")


if __name__ == "__main__":
    state = json.loads(STATE.read_text()) if STATE.exists() else {"booted": False, "pid": 7000}
    simctl(state, sys.argv[2:])
    STATE.write_text(json.dumps(state))
