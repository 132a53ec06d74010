"""The DMA engine, which feeds SM3, SM4 and Ascon from memory in parallel with the CPU."""
