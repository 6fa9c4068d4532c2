"""From a MusicXML file to a performance.

`container` opens the file, `measures` reads what each part has written with `directions` for its marks,
`parts` chooses the parts and gives their staves to the hands, `repeats` puts the measures in playing order,
`bars` finds the beats, `notes` joins ties and times grace notes, and `playback` gathers it all. A *measure*
is the file's element, and a *bar* is one or two of them. Positions and lengths are in quarter notes.
"""
