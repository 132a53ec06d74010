"""A byte-string interface to the GCM core in Verilator.

Its results can be compared directly with a library's, and its cycles counted for any message.
"""

import itertools
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from liteseal.cores.gcm.core import GcmCore
from liteseal.sim.core_model.model import CoreModel
from liteseal.support.errors import LiteSealError

_TIMEOUT_CYCLES = 10_000


@dataclass(frozen=True)
class GcmResult:
    """`cycles` counts from the start of the message until the result has been accepted."""

    text: bytes
    tag: bytes
    authentic: bool
    cycles: int


class GcmModel:
    """Drives `core`. Each stream stalls in the cycles in which `pause` returns true."""

    def __init__(self, core: GcmCore, pause: Callable[[], bool] = lambda: False) -> None:
        self.core, self.pause = core, pause
        self.model = CoreModel(core, optimise=False)

    def set_key(self, key: bytes) -> None:
        model, port = self.model, self.core.key
        model.set(port.payload, _to_int(key))
        model.set(port.valid, 1)
        model.until(port.ready, limit=_TIMEOUT_CYCLES)
        model.tick()
        model.set(port.valid, 0)
        model.until(port.ready, limit=_TIMEOUT_CYCLES)

    def process_message(
        self, nonce: bytes, associated: bytes, text: bytes, tag: bytes | None = None
    ) -> GcmResult:
        """Encrypt `text`, or decrypt it if `tag` is not None. Raises `LiteSealError` on a timeout."""
        core, model = self.core, self.model
        message = {"nonce": _to_int(nonce), "tag": _to_int(tag or b""), "decrypt": tag is not None}
        sources = [(core.message, deque([message])), (core.input, self._build_beats(associated, text))]
        outputs: list[Any] = []
        results: list[Any] = []
        start_cycle = model.cycles
        while not results or model.get(core.output.valid):
            if model.cycles - start_cycle > _TIMEOUT_CYCLES + 100 * (len(associated) + len(text)):
                raise LiteSealError(f"the GCM core timed out after {model.cycles - start_cycle} cycles")
            self._step_cycle(sources, [(core.output, outputs), (core.result, results)])
        tag_bytes = len(core.result.payload.tag) // 8
        return GcmResult(
            text=b"".join(beat.data.to_bytes(beat.length, "little") for beat in outputs),
            tag=results[0].tag.to_bytes(tag_bytes, "little"),
            authentic=bool(results[0].authentic),
            cycles=model.cycles - start_cycle,
        )

    def _build_beats(self, associated: bytes, text: bytes) -> deque[dict[str, int]]:
        size = 16 * self.core.lanes
        chunks = [(associated[offset : offset + size], True) for offset in range(0, len(associated), size)]
        chunks += [(text[offset : offset + size], False) for offset in range(0, len(text), size)]
        beats = deque(
            # The core must ignore the bytes past `length`.
            {
                "data": _to_int(chunk.ljust(size, b"\xa5")),
                "length": len(chunk),
                "associated": int(is_associated),
            }
            for chunk, is_associated in chunks or [(b"", False)]
        )
        beats[-1]["last"] = 1
        return beats

    def _step_cycle(self, sources: list[tuple[Any, deque[Any]]], sinks: list[tuple[Any, list[Any]]]) -> None:
        model = self.model
        for port, pending in sources:
            if pending and not self.pause():
                model.set(port.payload, port.payload.shape().const(pending[0]).as_bits())
                model.set(port.valid, 1)
        for port, _ in sinks:
            model.set(port.ready, not self.pause())
        transferring = {
            id(port) for port, _ in itertools.chain(sources, sinks) if self._is_transferring(port)
        }
        for port, received in sinks:
            if id(port) in transferring:
                received.append(port.payload.shape().from_bits(model.get(port.payload)))
        model.tick()
        for port, pending in sources:
            if id(port) in transferring:
                pending.popleft()
                model.set(port.valid, 0)

    def _is_transferring(self, port: Any) -> bool:
        return bool(self.model.get(port.valid) and self.model.get(port.ready))


def _to_int(data: bytes) -> int:
    return int.from_bytes(data, "little")
