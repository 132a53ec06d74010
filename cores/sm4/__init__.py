"""The SM4 block cipher of GB/T 32907."""
