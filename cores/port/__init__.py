"""SM3, SM4 and Ascon implement one stream protocol, so they share one register interface and one driver."""
