"""The accelerator study and the known-answer tests of `liteseal cores`.

Each core in `soc.config.ACCELERATORS` has a module of that name, with `PARTS` and `VECTORS`: see `parts`.
"""
