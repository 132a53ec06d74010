"""Reference results that the reports compare with, keyed by the names of the bundled workloads."""

from typing import NamedTuple


class PaperRow(NamedTuple):
    instructions: int | None
    instruction_hit_percent: float
    data_hit_percent: float
    cache_hit_percent: float
    cpi_off: float
    cpi_on: float
    overhead_percent: float


# Table 1 of Zhang et al. (2021). The second and third hit rates are of reads and writes in its data cache.
PAPER_TABLE = {
    "aes": PaperRow(22_170, 98.97, 99.84, 99.65, 3.52, 3.62, 2.84),
    "basicmath": PaperRow(26_515, 98.08, 98.63, 98.57, 2.64, 2.73, 3.41),
    "bitcount": PaperRow(19_684, 97.95, 96.47, 95.92, 1.67, 1.71, 2.40),
    "blowfish": PaperRow(19_128, 97.67, 97.70, 97.44, 3.54, 3.60, 1.69),
    "crc32": PaperRow(18_941, 99.49, 98.38, 97.65, 1.72, 1.76, 2.33),
    "ecc": PaperRow(56_313, 99.14, 99.12, 98.58, 3.18, 3.34, 5.03),
    "fft": PaperRow(13_506, 95.62, 98.45, 98.16, 2.39, 2.43, 1.67),
    "patricia": PaperRow(23_130, 97.68, 97.06, 96.39, 1.64, 1.69, 3.05),
    "qsort": PaperRow(6_707, 99.12, 98.89, 98.67, 1.86, 1.88, 1.08),
    "sha1": PaperRow(20_455, 98.65, 99.32, 99.21, 2.35, 2.42, 2.98),
}
PAPER_MEAN = PaperRow(None, 98.24, 98.39, 98.02, 2.45, 2.52, 2.65)

# Fills and write-backs per 1,000 cycles of the MiBench programs that ours are modelled on, with their small
# inputs: gcc 12 -O2, newlib 3.3, VexRiscv, an unprotected direct-mapped 8 KiB cache with 64-byte lines.
ORIGINAL_RATES = {
    "aes": (9.8, 0.4),
    "basicmath": (7.4, 0.6),
    "bitcount": (0.03, 0.01),
    "blowfish": (1.9, 0.3),
    "crc32": (2.0, 0.5),
    "fft": (5.9, 0.3),
    "patricia": (9.1, 0.8),
    "qsort": (5.2, 2.7),
    "sha1": (0.9, 0.4),
}
