"""The options of every learner, step and chain, each declared once.

Flags, sweep keys, run files and the page's repeat command all come from these declarations. They
are kept apart from the numerical code, so that a command's help need not import it.
"""
