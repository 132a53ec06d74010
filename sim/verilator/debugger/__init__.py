"""A gdb server for the RTL. It is read-only, so a run takes the same cycles with it as without.

gdb ── TCP ── packets.py ── server.py ── target.py ── socket pair ── target.cpp, in the simulator
"""
