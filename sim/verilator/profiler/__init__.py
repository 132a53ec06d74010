"""A non-intrusive cycle profiler: it changes neither the program nor its timing.

`collector` records a `Profile` in the simulator, `summary` aggregates it by function, and `files` writes it.
"""
