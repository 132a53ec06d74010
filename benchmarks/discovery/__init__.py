"""Discovers the workloads in an unmodified directory of benchmarks.

Shell scripts cannot be parsed reliably, so the directory is copied and built, and a real shell runs each
script in the copy. Whenever it starts a program for the SoC, `sim.launcher` runs that on the interpreter, and
records the command with the files that it opens.

`search` selects the scripts and names the workloads. `tree` creates the copy, `shell` runs commands in it,
and `sandbox` decides what to build. `builds` builds a directory, `transcript` traces a script,
`dependencies` caches the result, and `suite_writer` saves the workloads as a suite file.
"""
