"""Ascon, as in NIST SP 800-232 and in version 1.2 of the submission."""
