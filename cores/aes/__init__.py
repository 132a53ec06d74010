"""AES-128 in hardware. It only encrypts, because GCM and CBC-MAC never need the inverse cipher."""
