import contextlib
import struct
from io import BytesIO
from itertools import accumulate

import mido
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notewright import InputError
from notewright.io.midi import read_midi, read_sequenced
from notewright.io.midi.container import read_tracks

# A tick is 5 ms at the default tempo, so the delta 0x64 is half a second.
NOTE = "64 903c40 64 803c00"
END = "00 ff2f00"
LONG_TEXT = "00 ff017f" + "20" * 127 + "00 ff017f" + "20" * 127
SYSEX = "00 f0057e7f0901f7"


def chunk(name, body):
    return name + struct.pack(">I", len(body)) + body


def smf(*tracks, kind=1, division=100, lead=""):
    header = chunk(b"MThd", struct.pack(">HHH", kind, len(tracks), division))
    return header + b"".join(chunk(b"MTrk", bytes.fromhex(lead + track + END)) for track in tracks)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("midi") / "Étude.mid"

    def write(content):
        path.write_bytes(content)
        return path

    return write


def rows(performance):
    return [(round(n.onset, 3), round(n.release, 3), n.pitch, n.velocity) for n in performance.notes]


ONE = [(0.5, 1, 60, 64)]
CASES = {
    "velocity 0 as off": (["64 903c40 64 3c00"], ONE),
    "tempo in a later track": ([NOTE, "64 ff51030f4240"], [(0.5, 1.5, 60, 64)]),
    "unknown meta event": (["64 ff60020102 00 903c40 64 803c00"], ONE),
    "bad key signature": (["00 ff59022009" + NOTE], ONE),
    "bad time signature": (["00 ff580400ff1808 00 ff5800" + NOTE], ONE),
    "tempo of zero, or too short": (["00 ff5103000000 00 ff51020102" + NOTE], ONE),
    "text in no encoding": (["00 ff0302ffe9" + NOTE], ONE),
    "data byte over 127": (["64 903cc8 64 803c00"], [(0.5, 1, 60, 127)]),
    "escaped packet": (["00 f7027e01" + NOTE], ONE),
    "running status after sysex": (["64 903c40" + SYSEX + "64 3c00"], ONE),
    "running status after meta": (["64 903c40 00 ff0100 64 3c00"], ONE),
    "running status after system messages": (["64 903c40 10 f8 10 f20102 44 3c00"], ONE),
    "pressure and pitch bend": (["64 903c40 10 d010 10 20 10 a03c10 10 e00040 24 803c00"], ONE),
    "padding after the end": ([NOTE + END + "0000"], ONE),
    "drums": ([NOTE + "00 992440 64 892400"], ONE),
    "on, on, off, off": (["00 903c10 64 3c40 64 3c00 64 3c00"], [(0, 0.5, 60, 16), *ONE]),
    "on before off on one tick": (["00 903c10 64 3c40 00 3c00 64 3c00"], [(0, 0.5, 60, 16), *ONE]),
    "repeated notes that overlap": (
        ["00 903c10 64 3c40 0a 3c00 5a 3c00 00 3e40 64 3e00"],
        [(0, 0.5, 60, 16), *ONE, (1, 1.5, 62, 64)],
    ),
    "a missing off before short notes": (
        ["00 903c10 64 3c40 0a 3c00 5a 3c40 0a 3c00"],
        [(0, 0.5, 60, 16), (0.5, 0.55, 60, 64), (1, 1.05, 60, 64)],
    ),
    "a missing off": (["00 903c10 64 3c40 64 3c00" + NOTE], [(0, 0.5, 60, 16), *ONE, (1.5, 2, 60, 64)]),
    "no length": (["00 903c10 00 3c00" + NOTE], [(0, 0, 60, 16), *ONE]),
    "a stray off": (["64 803c00 00 903c40 64 803c00"], ONE),
    "never released": (["64 903c40 64 ff0100"], ONE),
    "all notes off": (["64 903c40 64 b07b00 64 ff0100"], ONE),
    "restruck in another track": (["00 903c10 7f 3c00", NOTE], [(0, 0.5, 60, 16), *ONE]),
    "unison": (["64 913c40 10 3c00", "64 903c10 64 3c00"], ONE),
    "XG drums on another channel": ([NOTE, "00 b8007f 00 c800 00 982440 64 882400"], ONE),
    "a kit that another track sets up": (["00 b80078", NOTE, "00 982440 64 882400"], ONE),
    "GS drums on another channel": (["00 f00a4110421240121502 17f7" + NOTE, "00 912440 64 812400"], ONE),
    "an XG drum part": (["00 f00843104c08030701f7" + NOTE, "00 932440 64 832400"], ONE),
    "an XG piano on channel 10": (["00 f00843104c00007e00f7 00 b90000 64 993c40 64 893c00"], ONE),
    "bank 0 on channel 10 without XG": ([NOTE, "00 b90000 00 992440 64 892400"], ONE),
    "instruments known by name alone": (
        ["00 ff0305" + b"Piano".hex() + NOTE, "00 ff0306" + b"Violin".hex() + "00 915040 64 815000"],
        ONE,
    ),
    "bank 127 in GS": (["00 f00a4110421240007f00 41f7 00 b0007f" + NOTE], ONE),
    "a piano on channel 10": (["00 b90079 00 c900 64 993c40 64 893c00"], ONE),
    "a piano among others": (["00 c121 00 912440 64 812400", NOTE], ONE),
    "a piano that becomes a flute": ([NOTE + "00 c049" + NOTE], ONE),
    "no piano": (["00 c013" + NOTE + "00 992440 64 892400"], ONE),
    "no notes": ([""], []),
}


@pytest.mark.parametrize(("tracks", "expected"), CASES.values(), ids=CASES)
def test_notes(save, tracks, expected):
    assert rows(read_midi(save(smf(*tracks)))) == expected


@pytest.mark.parametrize(
    ("tracks", "pedal", "ends"),
    [
        ([NOTE + NOTE, "00 b1407f 8374 4000"], [[0, 2.5]], [1.5, 2.5]),
        (["00 b04040 00 c005" + NOTE + "00 c006 64 b0403f"], [[0, 1.5]], [1.5]),
        (["00 b0407f" + NOTE + "64 b00740"], [[0, 1.5]], [1.5]),
        (["00 b9407f" + NOTE], [], [1]),
        (
            ["00 b0407f 14 b24010 14 4050" + "3c 903c40 64 803c00 64 b04000 14 b24050 14 4000"],
            [[0, 1.5]],
            [1.5],
        ),
        ([NOTE, "00 c130 00 b1407f 00 912440 8374 812400"], [], [1]),
        (
            ["00 b0407f" + NOTE + "64 b04000", "64 b1407f 00 914040 14 b14000 00 814000"],
            [[0, 1.5]],
            [1.5] * 2,
        ),
    ],
    ids=["own track", "program change", "left down", "drum channel", "Disklavier", "strings", "two channels"],
)
def test_a_note_sounds_until_the_lift_or_the_restrike(save, tracks, pedal, ends):
    performance = read_midi(save(smf(*tracks)))
    assert performance.pedal.round(3).tolist() == pedal
    assert performance.sound_ends().round(3).tolist() == ends


def test_a_stuck_pedal_on_a_lesser_channel_does_not_hide_the_pianists(save):
    path = save(smf(("00 b0407f" + NOTE + "00 b04000 64 ff0100") * 5, "00 b1407f 00 914040 64 814000"))
    assert read_midi(path).pedal.round(3).tolist() == [[1.5 * bar, 1.5 * bar + 1] for bar in range(5)]


def test_other_instruments_are_named_and_can_be_picked(save, caplog):
    path = save(smf("", "00 ff0304" + b"Bass".hex() + "00 c121 00 912440 64 812400", NOTE))
    assert rows(read_midi(path)) == ONE
    assert "using track 2 (piano, 1 note); leaving out track 1 ('Bass', bass, 1 note)" in caplog.text
    assert rows(read_midi(path, track=1)) == [(0, 0.5, 36, 64)]
    assert read_midi(path, track=[1, 2]).notes.pitch.tolist() == [36, 60]
    with pytest.raises(InputError, match="has no track 3"):
        read_midi(path, track=3)


@pytest.mark.parametrize("at_rest", ["00 b0407f", ""], ids=["stated", "unstated"])
def test_an_inverted_pedal_is_reported_and_can_be_turned_over(save, caplog, at_rest):
    bars = "64 903c40 14 b04000 50 803c00 64 b0407f" * 4
    read_midi(save(smf(bars.replace("b0407f", "b04001").replace("b04000", "b0407f"))))
    assert not caplog.records
    read_midi(path := save(smf(at_rest + bars)))
    assert "--invert-pedal" in caplog.text
    presses = read_midi(path, invert_pedal=True).pedal
    np.testing.assert_allclose(presses, np.array([0.6, 1.5]) + 1.5 * np.arange(4)[:, None])


@pytest.mark.parametrize(("division", "tick"), [(0xE728, 0.001), (0xE364, 1.001 / 3000)])
def test_smpte_time_ignores_tempo(save, division, tick):
    note = read_midi(save(smf("00 ff51030f4240" + NOTE, division=division))).notes[0]
    assert (note.onset, note.release) == pytest.approx((100 * tick, 200 * tick))


def test_type_2_tracks_play_in_turn_each_at_its_own_tempo(save):
    path = save(smf("00 ff51030f4240" + NOTE, NOTE, kind=2))
    assert rows(read_midi(path)) == [(1, 2, 60, 64), (2.5, 3, 60, 64)]


def test_wrappers_and_unknown_chunks_are_passed_over(save):
    plain = smf(NOTE)
    data = b"RMIDdata" + struct.pack("<I", len(plain)) + plain + b"LIST\4\0\0\0INFO"
    assert rows(read_midi(save(b"RIFF" + struct.pack("<I", len(data)) + data))) == ONE
    assert rows(read_midi(save(plain[:14] + chunk(b"Junk", b"MTrk") + plain[14:] + b"\0"))) == ONE


def test_a_cut_off_file_gives_what_it_has_and_says_so(save, caplog):
    assert rows(read_midi(save(smf(NOTE + NOTE)[:-10]))) == ONE
    assert "cut off" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"some words, and no more than that", "no MIDI header"),
        (smf(), "no tracks"),
        (smf("00 f4" + NOTE), "status byte 0xf4"),
        (smf("00 3c40"), "no status byte"),
        (smf("00 ff0140"), "middle of an event"),
        (smf(NOTE, division=0), "division is zero"),
        (smf("00 903c40 ffffff7f 3c00", lead=LONG_TEXT), "24 hours"),
        (smf("00 903c40" + "ffffff7f ff0100" * 16 + "64 803c00", lead=LONG_TEXT), "24 hours"),
        (smf("ff" * 100_000), "not events"),
        (smf(*[""] * 1025), "limit is 1024"),
        (smf(NOTE) + bytes(8 << 20), "8 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(save, content, cause):
    with pytest.raises(InputError, match=f"Étude.mid: .*{cause}"):
        read_midi(save(content))


def test_the_notation_of_a_file_is_on_offer(save):
    sequenced = read_sequenced(save(smf("00 ff580406031808", "64 903e40 64 3e00", "00 903c40 64 3c00")))
    assert sequenced.tracks.tolist() == [1, 0]
    assert sequenced.time_signatures.tolist() == [[0, 6, 8]]
    assert sequenced.tempo_map.seconds(np.array([100, 300])).tolist() == pytest.approx([0.5, 1.5])


def test_key_signatures_are_kept_unless_they_make_no_sense(save):
    (track,), _ = read_tracks(save(smf("00 ff5902f901 10 ff59020800 10 ff59020202 10 ff59020700")))
    assert track.key_signatures.tolist() == [[0, -7, 1], [48, 7, 0]]


events = st.one_of(
    st.builds("9{0}{1}40 {2} 8{0}{1}00".format, *map(st.sampled_from, ("019", ("00", "3c"), ("00", "10")))),
    st.builds("{}{}3c50".format, st.sampled_from("89"), st.sampled_from("01")),
    st.builds("b{}40{}".format, st.sampled_from("029"), st.sampled_from(["00", "7f"])),
    st.sampled_from(
        ["ff51030f4240", "ff510307a120", "ff010120", "d010", "a03c10", "c005", "c130", "b1007f", "e00040"]
    ),
)


@settings(max_examples=100)
@given(
    st.lists(st.tuples(st.sampled_from(["01", "20", "8100"]), events).map("".join), max_size=12).map("".join)
)
def test_a_plain_track_is_read_as_mido_reads_it(save, events):
    (track,), _ = read_tracks(save(smf(events)))
    (messages,) = mido.MidiFile(file=BytesIO(smf(events))).tracks
    ticks = list(accumulate(message.time for message in messages))

    def table(kind, *names):
        timed = zip(ticks, messages, strict=True)
        return [[tick, *(getattr(m, name) for name in names)] for tick, m in timed if m.type == kind]

    assert track.notes[:, [0, 2, 3, 4]].tolist() == table("note_on", "note", "velocity", "channel")
    offs = table("note_off", "note", "channel")
    assert all(up in offs or up[0] == track.end for up in track.notes[:, [1, 2, 4]].tolist())
    assert track.controls.tolist() == table("control_change", "control", "value", "channel")
    assert track.programs.tolist() == table("program_change", "program", "channel")
    assert track.tempos.tolist() == table("set_tempo", "tempo")
    assert track.end == ticks[-1]


@settings(max_examples=200)
@given(st.dictionaries(st.integers(-70, 25), st.integers(0, 255), max_size=4))
def test_a_damaged_file_is_read_or_refused(save, changes):
    content = bytearray(smf("00 ff51030f4240 00 b0407f" + NOTE * 6, lead=LONG_TEXT))
    for position, byte in changes.items():
        content[position] = byte
    with contextlib.suppress(InputError):
        notes = read_midi(save(content)).notes
        assert (notes.release > notes.onset).all() and (notes.onset >= 0).all()
