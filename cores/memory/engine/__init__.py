"""The engine: seals every line that is written to DRAM, and opens every line that is read from it."""
