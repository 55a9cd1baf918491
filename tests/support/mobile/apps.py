"""What a stand-in app does on a stand-in device: whatever a comment `on the device: WORD` in its code says."""

import hashlib
import re
import struct
import zlib


def behaviour(code):
    found = re.search(r"on the device: ([\w-]+)", code)
    return found[1] if found else None


def screen(code):
    """A real PNG, whose colour depends on the app's code."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = (b"\0" + hashlib.sha256(code.encode()).digest()[:3] * 90) * 160
    header = struct.pack(">IIBBBBB", 90, 160, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
