"""The attack lab: fault injection into the simulated DRAM, and classification of the outcomes.

To show that an attack works without protection, every program runs on two SoCs, one with the engine and one
without. A simulator plug-in (`injector/`) modifies DRAM as an attacker with physical access could. `lab`
runs scenario files, `campaign` runs random injections, and `passive` checks for leaks without tampering.
"""
