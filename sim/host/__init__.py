"""The host device lets a simulated program use this machine's files, streams and arguments.

The SoC has no disk and no operating system, so its C library forwards such calls to a device on the bus. The
device is one C++ library that both simulators load, and it confines the program to the allowed directories.
"""
