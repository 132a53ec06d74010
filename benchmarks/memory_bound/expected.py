"""A reference model of `loops.c`, which computes its expected output.

The array is a dictionary of the modified words, the pointer chain is computed from its formula, and the hash
table is a `Counter`.
"""

from collections import Counter
from collections.abc import Callable
from itertools import islice

LINE_WORDS = 16
CHUNK_LINES = 64
_SAMPLES = 256
_MULTIPLIER, _INCREMENT, _MODULUS = 1664525, 1013904223, 1 << 32


class _LoopModel:
    def __init__(self, working_set: int, seed: int) -> None:
        self._line_count = working_set // (4 * LINE_WORDS)
        self._seed = self._random = seed
        self._line = self._link = 0
        self._changed: dict[int, int] = {}
        self._keys: Counter[int] = Counter()
        # The indices of the words that the last loop reads back.
        self.samples: list[tuple[int, ...]] = []

    def read_word(self, index: int) -> int:
        line, offset = divmod(index, LINE_WORDS)
        initial_words = {0: self._get_next_line(line) * LINE_WORDS, LINE_WORDS - 1: line}
        return self._changed.get(index, initial_words.get(offset, 0))

    def run_line_loads(self, steps: int) -> int:
        return sum(map(self.read_word, self._advance_lines(steps)))

    def run_read(self, steps: int) -> int:
        return sum(
            self.read_word(first + offset)
            for first in self._advance_lines(steps)
            for offset in range(LINE_WORDS)
        )

    def run_scattered_loads(self, steps: int) -> int:
        return sum(self.read_word(self._draw_random(self._line_count * LINE_WORDS)) for _ in range(steps))

    def run_chase(self, steps: int) -> int:
        total = 0
        for _ in range(steps):
            self._link = self._get_next_line(self._link)
            total += self._link * LINE_WORDS
        return total

    def run_scattered_updates(self, steps: int) -> int:
        updates = []
        for _ in range(steps):
            index = self._draw_random(self._line_count * LINE_WORDS)
            self._changed[index] = self.read_word(index) ^ self._random >> 1
            updates.append((index, self._changed[index]))
        self.samples = [(index,) for index, _ in islice(updates, _SAMPLES)]
        return sum(value for _, value in updates)

    def run_line_stores(self, steps: int) -> int:
        self._changed.update(zip(self._advance_written_lines(steps), reversed(range(steps)), strict=True))
        return self._line

    def run_fill(self, steps: int) -> int:
        for line, first in enumerate(self._advance_written_lines(steps), self._line - steps):
            word = int.from_bytes(bytes([line // CHUNK_LINES % 127 + 1]) * 4)
            self._changed |= dict.fromkeys(range(first, first + LINE_WORDS), word)
        return self._line

    def run_copy(self, steps: int) -> int:
        half = self._line_count * LINE_WORDS // 2
        for first in self._advance_written_lines(steps):
            self._changed |= {
                index: self.read_word(index ^ half) for index in range(first, first + LINE_WORDS)
            }
        return self._line

    def run_hash(self, steps: int) -> int:
        total = 0
        for key in (self._draw_random(self._line_count * LINE_WORDS // 4) for _ in range(steps)):
            self._keys[key] += 1
            total += self._keys[key]
        return total

    def _get_next_line(self, line: int) -> int:
        return (line * _MULTIPLIER + (self._seed | 1)) % self._line_count

    def _draw_random(self, count: int) -> int:
        self._random = (self._random * _MULTIPLIER + _INCREMENT) % _MODULUS
        return self._random * count // _MODULUS

    def _advance_lines(self, steps: int) -> list[int]:
        """Advance by `steps` lines, and return the index of the first word of each."""
        self._line += steps
        return [line % self._line_count * LINE_WORDS for line in range(self._line - steps, self._line)]

    def _advance_written_lines(self, steps: int) -> list[int]:
        line_starts = self._advance_lines(steps)
        sampled = (line_starts[i * steps // _SAMPLES] for i in range(_SAMPLES))
        self.samples = [(first, first + i % LINE_WORDS) for i, first in enumerate(sampled)]
        return line_starts


# In the program's order.
LOOPS: dict[str, Callable[[_LoopModel, int], int]] = {
    "line-loads": _LoopModel.run_line_loads,
    "read": _LoopModel.run_read,
    "scattered-loads": _LoopModel.run_scattered_loads,
    "chase": _LoopModel.run_chase,
    "scattered-updates": _LoopModel.run_scattered_updates,
    "line-stores": _LoopModel.run_line_stores,
    "fill": _LoopModel.run_fill,
    "copy": _LoopModel.run_copy,
    "hash": _LoopModel.run_hash,
}


def compute_output(working_set: int, seed: int, warm_steps: int, timed_steps: int) -> bytes:
    model, lines = _LoopModel(working_set, seed), []
    for name, loop in LOOPS.items():
        model.samples = []
        loop(model, warm_steps)
        checksum, read_back = loop(model, timed_steps), 0
        for indices in model.samples:
            read_back = 31 * read_back + sum(map(model.read_word, indices))
        lines.append(f"{name} {(checksum + read_back) % _MODULUS:08x}\n")
    return "".join(lines).encode()
