"""LiteX's simulator, as the baseline for simulation speed.

It is built with LiteX's scripts and default options, so that its speed is what LiteX users get.
"""
