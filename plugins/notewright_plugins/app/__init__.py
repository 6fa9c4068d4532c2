"""`engine app`: a server on loopback over the projects, and the page that edits them.

`command` starts it, `guard` keeps others out, and `server` has the routes. `library` holds the projects, each
a `project` with its `history`, `media` and `engraver`. `importing` makes one from a file, or the `sample`.
"""
