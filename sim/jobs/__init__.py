"""Runs independent jobs locally or on a Dask cluster, and caches their results."""
