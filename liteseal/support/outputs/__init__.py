"""The output layer, through which every command and the Python API write the user's files.

`OutputDirectory` writes a set of files and records them in a manifest. `OutputFile` writes one file that the
user names. Both have `check`, which reports a conflict before the work starts, and both replace files
atomically, so that a failure leaves the earlier output intact.
"""
