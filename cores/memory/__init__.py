"""The memory path: cache, engine, timestamps and the DRAM port."""
