"""LiteSeal: a LiteX SoC with encrypted, authenticated and replay-proof DRAM."""
