"""Defines the fixed addresses, CSR pages and interrupt numbers.

LiteX would allocate these in the order in which cores are added, so a program would run only on the SoC that
it was compiled for. With a fixed map, one ELF runs on every board and simulator.
"""

from liteseal.soc.config import MAIN_RAM_BASE
from liteseal.support.sizes import KIB

# Address 0 is unmapped, so that a null pointer access traps.
ROM_BASE = 0x0800_0000
ROM_BYTES = 128 * KIB
SRAM_BASE = 0x1000_0000
SRAM_BYTES = 8 * KIB
# The host device exists only in simulators.
HOST_BASE = 0x8000_0000
HOST_BYTES = 64 * KIB
CSR_BASE = 0xF000_0000
CSR_PAGE_BYTES = 0x800
# The debug port of a CPU that has one.
DEBUG_BASE = 0xF00F_0000
# For the `boot` page: the size of the owner record (one block RAM), and the width of the deadline in ms.
RECORD_WORDS = 512
DEADLINE_BITS = 24

MEMORY_MAP = {"rom": ROM_BASE, "sram": SRAM_BASE, "main_ram": MAIN_RAM_BASE, "csr": CSR_BASE}

# The page of a core that a SoC lacks reads as zeros.
CSR_PAGES = {
    "ctrl": 0,
    "features": 1,
    "uart": 2,
    "timer0": 3,
    "seal": 4,
    "trng": 5,
    "sm2": 6,
    "sm3": 7,
    "sm4": 8,
    "ascon": 9,
    "sdram": 10,
    "crypto_dma": 11,
    "correction": 12,
    "patrol": 13,
    "flash": 14,
    "boot": 15,
    "mtimer": 16,
}

INTERRUPTS = {
    "uart": 0,
    "timer0": 1,
    "seal": 2,
    "trng": 3,
    "sm2": 4,
    "sm3": 5,
    "sm4": 6,
    "ascon": 7,
    "features": 8,
    "crypto_dma": 9,
    "correction": 10,
}


def get_csr_page_address(page: str) -> int:
    return CSR_BASE + CSR_PAGES[page] * CSR_PAGE_BYTES
