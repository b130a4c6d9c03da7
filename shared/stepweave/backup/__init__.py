"""Backs up what was authored and what states hold, and restores it.

`file` is the format. `taking` writes it a page at a time and `restoring` reads it so; neither keeps anything between
requests but a cursor. `sections` lists what is in it: `documents`, `versions`, `records` and `schedules` each read,
compare and write one shape of entry, as `section` describes.
"""
