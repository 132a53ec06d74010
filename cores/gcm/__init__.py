"""The Galois/Counter Mode of SP 800-38D, which encrypts with AES and authenticates with GHASH."""
