"""Adds a board's flash controller to the simulated SoC, connected to the harness's model of the chip."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

from litex.soc.interconnect import stream
from migen import ClockSignal, Instance, Signal

from liteseal.soc.boot import add_flash_boot

PORTS = Path(__file__).parent / "harness" / "flash_ports.sv"


def add_simulated_flash(soc: Any) -> None:
    """Add flash boot to `soc`. The harness supplies the owner's record, so the model contains no key."""
    pads = SimpleNamespace(
        clk=Signal(name="flash_sck"), cs_n=Signal(name="flash_cs_n"), dq=Signal(2, name="flash_dq")
    )
    record = SimpleNamespace(index=Signal(32, name="record_index"), word=Signal(32, name="record_word"))
    add_flash_boot(soc, pads, record)
    soc.platform.add_source(str(PORTS))
    soc.specials += [
        Instance("flash_port", i_sck=pads.clk, i_cs_n=pads.cs_n, io_dq=pads.dq),
        Instance(
            "record_port",
            i_clk=ClockSignal(),
            i_closed=soc.boot.closed,
            i_index=record.index,
            o_word=record.word,
        ),
    ]


def limit_uart_rate(soc: Any, uart: Any) -> tuple[Any, Any]:
    """Return transmit and receive streams for `uart` that pass bytes at the rate that the harness selects."""
    tx, rx = stream.Endpoint([("data", 8)]), stream.Endpoint([("data", 8)])
    for source, sink in ((uart.source, tx), (rx, uart.sink)):
        is_idle = Signal(name="uart_line_idle")
        soc.comb += [
            sink.data.eq(source.data),
            sink.valid.eq(source.valid & is_idle),
            source.ready.eq(sink.ready & is_idle),
        ]
        soc.specials += Instance(
            "uart_line_port", i_clk=ClockSignal(), i_start=sink.valid & sink.ready, o_idle=is_idle
        )
    return tx, rx
