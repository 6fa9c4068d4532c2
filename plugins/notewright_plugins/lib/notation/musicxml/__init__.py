"""A `Score` as MusicXML 4: `document` has the bars, `notes` their contents, and `signs` the marks."""

from notewright_plugins.lib.notation.musicxml.document import encode_musicxml, musicxml_tree

__all__ = ["encode_musicxml", "musicxml_tree"]
