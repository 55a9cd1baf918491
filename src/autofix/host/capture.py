"""Take in any amount of output in bounded memory."""

from collections.abc import Callable

OUTPUT_LIMIT = 4 * 1024 * 1024


class Capture:
    """A buffer that keeps the head and the tail of a stream, and says how much was cut between them."""

    def __init__(
        self,
        limit: int | None,
        on_line: Callable[[bytes], None] | None = None,
        on_chunk: Callable[[bytes], None] | None = None,
    ) -> None:
        self._on_chunk = on_chunk
        self._half = None if limit is None else max(limit // 2, 1)
        self._on_line = on_line
        self._data = bytearray()
        self._line = bytearray()
        self._cut = 0

    def feed(self, chunk: bytes) -> None:
        if self._on_chunk:
            self._on_chunk(chunk)
        self._data += chunk
        if self._half is not None and len(self._data) > 4 * self._half:
            self._trim(self._half)
        if self._on_line:
            first, *others = chunk.split(b"\n")
            # An endless line keeps its start: its tail alone could pass for a line of its own.
            self._line += first[: OUTPUT_LIMIT - len(self._line)]
            if others:
                for line in (bytes(self._line), *others[:-1]):
                    self._on_line(line)
                self._line = bytearray(others[-1])

    def finish(self) -> bytes:
        if self._on_line and self._line:
            self._on_line(bytes(self._line))
        if self._half is not None and (self._cut or len(self._data) > 2 * self._half):
            self._trim(self._half)
            self._data[self._half : self._half] = f"\n[{self._cut} bytes cut]\n".encode()
        return bytes(self._data)

    def _trim(self, half: int) -> None:
        self._cut += len(self._data) - 2 * half
        del self._data[half:-half]
