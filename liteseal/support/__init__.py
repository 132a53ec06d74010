"""Shared services for all layers: the build cache, errors, external tools and reports.

They are independent of the SoC and import no other package of the project.
"""
