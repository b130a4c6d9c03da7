"""Who may do what.

`principal` is a key's rights, `keys` stores them, `reach` holds a key to its flows and runs, and `inbox` to its asks.
"""
