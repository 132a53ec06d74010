"""Flash boot: image format, keys, owner record, slot layout and boot ROM build.

The C in this directory is shared by the boot ROM and by programs that update themselves. The rest of the ROM
is in rom/.
"""
