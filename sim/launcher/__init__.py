"""Makes programs for the SoC executable by make, shells and configure scripts, like host programs.

A preloaded library (`intercept_*.cpp`) starts the launcher (`launcher.cpp`) in place of such a program. The
launcher runs it on the interpreter, and starts Python only if it does not simply exit. `session` configures
both, and `record` reads what a run leaves.
"""
