"""Compares two result files, including their metadata.

`files` reads them, `studies` compares two overhead studies by workload, and `report` builds the output.
"""
