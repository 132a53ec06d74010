"""A true random number generator, after SP 800-90B.

Ring oscillators supply noisy bits, health tests monitor their entropy, and a conditioner compresses many of
them into a few that are suitable for a key.
"""
