import random

import pytest
from amaranth import Fragment
from amaranth.hdl import MemoryInstance
from amaranth.sim import Simulator

from liteseal.cores.ascon import programs as ascon
from liteseal.cores.ascon.core import Ascon
from liteseal.cores.port.queue import DEPTH
from liteseal.cores.port.registers import RegisterPort
from liteseal.cores.sm3 import core as sm3
from liteseal.cores.sm4.core import SM4
from liteseal.cores.sm4.operations import SM4Operation
from liteseal.sim.core_model import CoreModel

pytestmark = pytest.mark.slow
EXAMPLE = bytes.fromhex("0123456789abcdeffedcba9876543210")
CIPHERTEXT = bytes.fromhex("681edf34d206965e86b3e94f536e4246")
CORES = {"sm3": sm3.SM3, "sm4": SM4, "ascon": Ascon}
OUTPUTS = ("data_out", "busy", "loaded", "error", "done", "room", "available")


class RegisterBus:
    """Drives a `RegisterPort` at the access rate of LiteX's fastest CSR bridge."""

    def __init__(self, core, gated_clocks=True):
        self.port = RegisterPort(core)
        self.model = CoreModel(self.port, gated_clocks=gated_clocks)
        self.wait_until_idle()

    def __getitem__(self, name):
        return self.model.get(getattr(self.port, name))

    def pulse_strobe(self, strobe, value=0):
        read_value = self["data_out"]
        self.model.set(self.port.command, value)
        self.model.set(self.port.data_in, value)
        for level in (1, 0):
            self.model.set(getattr(self.port, strobe), level)
            self.model.tick()
        return read_value

    def send_command(self, operation, operands=b""):
        if operation is not None:
            self.pulse_strobe("write_command", getattr(operation, "value", operation))
        for offset in range(0, len(operands), 4):
            self.pulse_strobe("write_data", int.from_bytes(operands[offset : offset + 4], "little"))

    def read_words(self, word_count):
        return b"".join(self.pulse_strobe("read_data").to_bytes(4, "little") for _ in range(word_count))

    def wait_until_idle(self):
        return self.model.until(self.port.busy, 0, limit=1000)

    def erase_core(self):
        self.pulse_strobe("erase")
        return self.wait_until_idle()

    def encrypt_example(self):
        self.send_command(SM4Operation.KEY, EXAMPLE)
        self.send_command(SM4Operation.ECB_ENCRYPT, EXAMPLE)
        self.wait_until_idle()
        return self.read_words(4)


@pytest.fixture(scope="module")
def shared_bus():
    return RegisterBus(SM4())


@pytest.fixture
def bus(shared_bus):
    shared_bus.erase_core()
    return shared_bus


def test_command_repeats_and_queue_levels_update(bus):
    assert (bus["room"], bus["loaded"]) == (DEPTH, 0)
    bus.send_command(SM4Operation.KEY, EXAMPLE)
    bus.send_command(SM4Operation.ECB_ENCRYPT, 4 * EXAMPLE)
    assert (bus["room"], bus["busy"], bus["loaded"]) == (0, 1, 1)
    bus.wait_until_idle()
    assert (bus["room"], bus["available"]) == (DEPTH, DEPTH)
    assert (bus.read_words(DEPTH), bus["available"], bus["error"]) == (4 * CIPHERTEXT, 0, 0)


def test_done_pulses_once_after_last_command(bus):
    def collect_done_pulses():
        return [bus["available"] for _ in range(150) if bus.model.tick() or bus["done"]]

    assert collect_done_pulses() == []
    bus.send_command(SM4Operation.ECB_ENCRYPT, EXAMPLE[:12])
    assert collect_done_pulses() == []
    bus.send_command(None, EXAMPLE[12:] + EXAMPLE)
    assert collect_done_pulses() == [8]


PROTOCOL_VIOLATIONS = {
    "operand without a command": lambda bus: (bus.erase_core(), bus.send_command(None, bytes(4))),
    "unknown command": lambda bus: bus.send_command(15),
    "partial key": lambda bus: (
        bus.send_command(SM4Operation.KEY, bytes(12)),
        bus.send_command(SM4Operation.ECB_ENCRYPT),
    ),
    "partial round keys": lambda bus: (
        bus.send_command(SM4Operation.ROUND_KEYS, bytes(124)),
        bus.send_command(SM4Operation.CTR),
    ),
    "write to a full queue": lambda bus: bus.send_command(SM4Operation.ECB_ENCRYPT, bytes(400)),
    "read from an empty queue": lambda bus: bus.read_words(1),
}


@pytest.mark.parametrize("violation", PROTOCOL_VIOLATIONS)
def test_protocol_violation_erases_core_and_latches_error(bus, violation):
    assert bus.encrypt_example() == CIPHERTEXT
    PROTOCOL_VIOLATIONS[violation](bus)
    assert (bus.encrypt_example(), bus["error"], bus["loaded"]) == (bytes(16), 1, 0)
    bus.erase_core()
    assert (bus.encrypt_example(), bus["error"]) == (CIPHERTEXT, 0)


@pytest.mark.parametrize("by_reset", [False, True])
def test_erase_or_reset_at_any_cycle_clears_core(bus, by_reset):
    for delay in range(110):
        bus.send_command(SM4Operation.KEY, b"another key here")
        bus.send_command(SM4Operation.CBC_ENCRYPT, 2 * EXAMPLE)
        bus.model.tick(delay)
        bus.model.reset() if by_reset else bus.pulse_strobe("erase")
        assert bus.wait_until_idle() <= 38
        assert (bus["available"], bus.encrypt_example()) == (0, CIPHERTEXT)


@pytest.mark.parametrize("name", CORES)
def test_gated_clock_is_cycle_equivalent(name):
    buses = [RegisterBus(CORES[name](), gated_clocks) for gated_clocks in (True, False)]
    operand_counts, rng, result_count = buses[0].port.core.operands, random.Random(name), 0
    for _ in range(300):
        opcode = rng.choice(list(operand_counts))
        accesses = [
            ("write_command", opcode),
            *(("write_data", rng.getrandbits(32)) for _ in range(operand_counts[opcode])),
        ]
        accesses += [("read_data", 0)] * buses[0]["available"]
        if rng.random() < 0.1:
            accesses.insert(rng.randrange(len(accesses)), (rng.choice(["write_data", "read_data"]), 0))
        for strobe, value in [("erase", 0)] if buses[0]["error"] else accesses:
            assert len({bus.pulse_strobe(strobe, value) for bus in buses}) == 1
            result_count += strobe == "read_data"
            for _ in range(rng.choice([0, 0, 1, 40])):
                assert len({tuple(bus[output] for output in OUTPUTS) for bus in buses}) == 1
                for bus in buses:
                    bus.model.tick()
    assert result_count > 100


def _collect_storage(fragment):
    """Return every register and every writable RAM word in `fragment`."""
    if isinstance(fragment, MemoryInstance):
        return [fragment._data[row] for row in range(fragment._data.depth)] if fragment._write_ports else []
    registers = [
        signal for statement in fragment.statements.get("sync", []) for signal in statement._lhs_signals()
    ]
    return registers + [element for child, *_ in fragment.subfragments for element in _collect_storage(child)]


@pytest.mark.parametrize(
    ("name", "opcodes"),
    [
        (
            "sm3",
            [
                operation.value
                for operation in (sm3.SM3Operation.LOAD, sm3.SM3Operation.BLOCK, sm3.SM3Operation.DIGEST)
            ],
        ),
        (
            "sm4",
            [
                operation.value
                for operation in (
                    SM4Operation.KEY,
                    SM4Operation.HASH_START,
                    SM4Operation.GCM_ENCRYPT,
                    SM4Operation.IV,
                )
            ],
        ),
        (
            "ascon",
            [
                operation.value
                for operation in (
                    ascon.AsconOperation.KEY,
                    ascon.AsconOperation.START,
                    ascon.AsconOperation.ENCRYPT,
                )
            ],
        ),
    ],
)
def test_erase_clears_all_registers_and_ram(name, opcodes):
    port, rng = RegisterPort(CORES[name]()), random.Random(name)
    fragment = Fragment.get(port, None)
    storage = _collect_storage(fragment)

    async def pulse_strobe(context, signal, idle_cycles=2):
        context.set(signal, 1)
        await context.tick()
        context.set(signal, 0)
        await context.tick().repeat(idle_cycles)

    async def run_testbench(context):
        await context.tick().repeat(40)
        initial_values = [context.get(element) for element in storage]
        for opcode in opcodes:
            context.set(port.command.as_value(), opcode)
            await pulse_strobe(context, port.write_command)
            for _ in range(port.core.operands[opcode]):
                context.set(port.data_in, rng.getrandbits(32))
                await pulse_strobe(context, port.write_data)
        await context.tick().repeat(100)
        assert context.get(port.available) and not context.get(port.error)
        await pulse_strobe(context, port.erase, idle_cycles=40)
        changed = [
            element
            for element, initial_value in zip(storage, initial_values, strict=True)
            if context.get(element) != initial_value
        ]
        # The last command is retained; it is not secret.
        assert [getattr(element, "name", element) for element in changed] == ["command"]

    simulator = Simulator(fragment)
    simulator.add_clock(1e-8)
    simulator.add_testbench(run_testbench)
    simulator.run()
