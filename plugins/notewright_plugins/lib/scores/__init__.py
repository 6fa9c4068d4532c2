"""Written music to learn from.

`table` is the form that all of it takes. `kern`, `published` and `sequenced` read files, and `library` keeps
what they give. `tunes`, `arranging` and `figuration` make up the kinds of music that the files lack.
"""
