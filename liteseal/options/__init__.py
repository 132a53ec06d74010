"""Command-line options that several commands share.

`config` defines the SoC options, `program` those of a user's program, and `runner` those of the job runner.
`usage` rejects the options that do not apply to a command's mode.
"""
