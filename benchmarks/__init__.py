"""The studies, which measure the real hardware design by running programs on it.

`overhead` measures the overhead of protection, `accelerators` the speed-up of the cryptographic cores, and
`sim_speed` the speed of the simulators. `workloads` has the bundled programs, and `programs` packages any
program with its inputs so that a study can run it.
"""
