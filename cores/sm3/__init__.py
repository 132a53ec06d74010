"""The SM3 hash function of GB/T 32905."""
