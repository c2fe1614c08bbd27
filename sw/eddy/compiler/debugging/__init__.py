"""Code for a debugger: DWARF that describes variables, scopes and frames, and not only lines.

request      makes every compilation of the user's one for the debugger, and finds its source
description  the steps that `pipeline` then adds
functions    edits the IR's description of the code; `variables` that of the data
relayout     keeps the description true while `layout` and `entry` move instructions about,
             with `frames` for the call frames and `sections` for the ranges of addresses
"""
