import logging
import struct
import subprocess
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile
from imageio_ffmpeg import get_ffmpeg_exe

from notewright import Audio, InputError, UsageError
from notewright.io.audio import encode_audio, open_audio, read_audio

RATE, SECONDS = 44100, 4
PICTURE = "-f lavfi -i color=s=16x16:r=2:d=4"


def music(rate=RATE):
    """Eight decaying tones, after a burst that makes a variable-rate MP3 begin at a high rate."""
    t = np.arange(SECONDS * rate) / rate
    since = (t - 0.25) % 0.5
    tones = 0.4 * np.exp(-12 * since) * np.sin(2 * np.pi * 220 * 2 ** ((t - 0.25) // 0.5 / 5) * since)
    burst = 0.1 * np.random.default_rng(0).normal(size=len(t)) * (t < 0.1)
    return np.where(t >= 0.25, tones, burst).astype(np.float32)


@pytest.fixture
def make(tmp_path):
    soundfile.write(tmp_path / "source.wav", np.stack([music()] * 2, axis=1), RATE)

    def convert(name, options=""):
        command = [get_ffmpeg_exe(), "-v", "error", "-i", "source.wav", *options.split(), name]
        subprocess.run(command, cwd=tmp_path, check=True)
        return tmp_path / name

    return convert


def assert_is_the_music(path, seconds=SECONDS):
    """In tune and in time to a fraction of a period, whatever the level."""
    audio = read_audio(path, 16000, 1)
    assert audio.duration == pytest.approx(seconds, abs=0.06)
    span = slice(3200, int(min(seconds, SECONDS) * 16000) - 1000)
    assert np.corrcoef(audio.samples[span, 0], music(16000)[span])[0, 1] > 0.98


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((f"a.{suffix}", "") for suffix in ("flac", "ogg", "opus", "aiff", "mp3", "m4a", "webm")),
        ("variable.mp3", "-q:a 2"),
        ("variable_without_header.mp3", "-q:a 2 -write_xing 0"),
        ("constant_without_header.mp3", "-write_xing 0"),
        ("8bit.wav", "-ar 8000 -c:a pcm_u8"),
        ("24bit.wav", "-ar 192000 -c:a pcm_s24le"),
        ("32bit.wav", "-ar 96000 -c:a pcm_s32le"),
        ("quiet.wav", "-c:a pcm_f32le -af volume=-100dB"),
        ("quiet.mka", "-c:a pcm_f32le -af volume=-100dB"),
        ("six.wav", "-ac 6"),
        ("opposed.wav", "-af pan=stereo|c0=c0|c1=-1*c1"),
        ("four.m4a", "-af pan=quad|c0=c0|c1=c1|c2=c0|c3=c1 -metadata title=audio:"),
        ("video.mp4", PICTURE),
        ("streamed.wav", "-seekable 0"),
        ("streamed.flac", "-seekable 0"),
        ("m4a_named.wav", "-f ipod"),
        ("wav_named.raw", "-f wav"),
        ("Étude 月光.flac", ""),
    ],
)
def test_every_format_gives_the_same_sound_at_the_same_time(make, caplog, name, options):
    assert_is_the_music(make(name, options))
    assert not caplog.records


def test_an_mp3_in_blocks_equals_a_whole_read(make):
    path = make("a.mp3", "-q:a 5")
    np.testing.assert_allclose(read_audio(path).samples, soundfile.read(path)[0], atol=1e-6)


@pytest.mark.parametrize("options", ["-q:a 2", "-q:a 2 -write_xing 0"])
def test_padding_before_an_mp3_shifts_nothing(make, options):
    path = make("a.mp3", options)
    path.write_bytes(bytes(700) + path.read_bytes())
    assert_is_the_music(path)


def test_a_xing_header_that_states_no_delay_has_the_usual_one(make):
    path = make("a.mp3", "-q:a 2 -id3v2_version 0")
    content = path.read_bytes()
    encoder = content.index(b"Xing") + 120
    path.write_bytes(content[:encoder] + bytes(36) + content[encoder + 36 :])
    assert_is_the_music(path)


@pytest.mark.parametrize("suffix", ["mp3", "ogg", "opus", "aac"])
@pytest.mark.parametrize("second", ["", "-ar 48000", "-ac 1", "-ar 24000 -ac 1"])
def test_joined_files_are_read_whole(make, caplog, suffix, second):
    parts = make(f"a.{suffix}"), make(f"b.{suffix}", second)
    expected = np.concatenate([read_audio(part, 16000, 1).samples for part in parts])[:, 0]
    parts[0].write_bytes(b"".join(part.read_bytes() for part in parts))
    found = read_audio(parts[0], 16000, 1).samples[:, 0]
    assert len(found) == pytest.approx(len(expected), abs=3)
    assert np.corrcoef(found[: len(expected) - 3], expected[:-3])[0, 1] > 0.98
    assert not caplog.records


def test_too_many_parts_are_refused(make):
    path = make("a.ogg", "-t 0.01")
    path.write_bytes(path.read_bytes() * 1001)
    with pytest.raises(InputError, match="limit of 1,000 parts"):
        read_audio(path)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.mov", "a.ts"])
def test_sound_that_starts_late_keeps_the_videos_clock(make, name):
    path = make(name, f"{PICTURE} -itsoffset 3 -i source.wav -map 1:v -map 2:a -c:v mpeg4")
    for start in (0, 2):
        samples = read_audio(path, 16000, 1, start).samples[:, 0]
        assert np.argmax(abs(samples) > 0.03) / 16000 == pytest.approx(3 - start, abs=0.03)


def test_several_tracks_are_named_and_one_can_be_picked(make, caplog):
    silent_first = "-f lavfi -t 4 -i anullsrc -map 1:a -map 0:a -metadata:s:a:1 title=Piano -c:a flac"
    path = make("a.mkv", silent_first)
    assert not read_audio(path).samples.any()
    assert "2 ('Piano', flac, stereo). Track 1 is used" in caplog.text
    caplog.clear()
    np.testing.assert_allclose(read_audio(path, track=2).samples[:, 0], music(), atol=1e-4)
    assert not caplog.records
    with pytest.raises(InputError, match=r"no audio track 3, but these: 1 \(.*2 \('Piano'"):
        read_audio(path, track=3)
    with pytest.raises(InputError, match="no audio track 2, but only one"):
        read_audio(make("a.wav"), track=2)


@pytest.mark.parametrize("stated", [0, 40_000])
def test_a_wav_is_read_past_a_stale_length(make, stated):
    path = make("a.wav", "-bitexact")
    content = bytearray(path.read_bytes())
    content[4:8], content[40:44] = struct.pack("<I", stated + 36), struct.pack("<I", stated)
    path.write_bytes(content)
    assert_is_the_music(path)


def test_24_bits_in_the_low_end_of_32(tmp_path):
    values = [-96, 23052, 2**23 - 1, -(2**23)]
    data = struct.pack("<4I", *(value & 0xFFFFFF for value in values))
    layout = struct.pack("<IHHIIHH", 16, 1, 2, 48000, 384000, 8, 24)
    (tmp_path / "a.wav").write_bytes(b"RIFF4\0\0\0WAVEfmt " + layout + b"data\x10\0\0\0" + data)
    assert (read_audio(tmp_path / "a.wav").samples.ravel() * 2**23).tolist() == values


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(
            (f"a.{suffix}", "")
            for suffix in ("wav", "aiff", "w64", "caf", "flac", "ogg", "opus", "mp3", "webm")
        ),
        ("a.m4a", "-movflags faststart"),
    ],
)
def test_a_cut_off_file_gives_what_it_has_and_says_so(make, caplog, name, options):
    path = make(name, options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    seconds = read_audio(path).duration
    assert 0.9 < seconds < 3.5
    assert name in caplog.text and "cut off" in caplog.text
    assert_is_the_music(path, seconds)


def test_reading_goes_on_after_damage(make, caplog):
    path = make("a.flac")
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 3000] = bytes(3000)
    path.write_bytes(content)
    np.testing.assert_allclose(read_audio(path).samples[-RATE:, 0], music()[-RATE:], atol=1e-4)
    assert "damaged" in caplog.text


def test_samples_that_are_not_numbers_become_silence(tmp_path, caplog):
    soundfile.write(tmp_path / "a.wav", [0.5, np.nan, np.inf, -2.0], RATE, "FLOAT")
    assert read_audio(tmp_path / "a.wav").samples.ravel().tolist() == [0.5, 0, 0, -2]
    assert [record.levelno for record in caplog.records] == [logging.WARNING]


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.mp3", "a.m4a"])
def test_a_passage_is_a_slice_of_the_whole(make, name):
    path = make(name)
    passage = read_audio(path, start=2, end=3.5).samples
    np.testing.assert_array_equal(passage, read_audio(path).samples[2 * RATE : int(3.5 * RATE)])
    with open_audio(path, start=1) as stream:
        assert stream.duration == pytest.approx(3, abs=0.05)
    with pytest.raises(InputError, match="ends before the start of 9 s"):
        read_audio(path, start=9)


@pytest.mark.parametrize(("start", "end"), [(-1, None), (np.nan, None), (2, 2), (0, np.nan)])
def test_a_passage_must_run_forwards(make, start, end):
    with pytest.raises(UsageError):
        read_audio(make("a.wav"), start=start, end=end)


def test_an_end_past_the_file_gives_the_rest_and_a_word(make, caplog):
    assert read_audio(make("a.wav"), start=1, end=60).duration == 3
    assert "ends at 4.0 s" in caplog.text


@pytest.mark.parametrize("name", ["concat:source.wav", "-", "-x", "pipe:0", "100%d.m4a"])
def test_a_name_is_only_a_name(make, tmp_path, monkeypatch, name):
    make("a.m4a", "-t 2").rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert_is_the_music(name, 2)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.mp3", "ffconcat version 1.0\nfile other.aac\n"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nother.aac\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_opens_nothing_else(make, name, content):
    path = make("other.aac").with_name(name)
    path.write_text(content)
    with pytest.raises(InputError, match="not a recording"):
        read_audio(path)


def test_each_bad_input_is_named_with_its_cause(make, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.mp3").write_text("words\n" * 100)
    soundfile.write(tmp_path / "slow.wav", np.zeros(10), 100)
    soundfile.write(tmp_path / "wide.wav", np.zeros((10, 65)), RATE)
    soundfile.write(tmp_path / "nothing.wav", np.zeros(0), RATE)
    unfinished = make("unfinished.m4a")
    unfinished.write_bytes(unfinished.read_bytes()[:9000])
    make("mute.mp4", f"{PICTURE} -an")
    causes = {
        "missing.wav": "no such file",
        "": "is a folder",
        "empty.wav": "is empty",
        "text.mp3": "not audio",
        "slow.wav": "100 Hz",
        "wide.wav": "65 channels",
        "nothing.wav": "no sound",
        "unfinished.m4a": "cut off",
        "mute.mp4": "no sound track",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            read_audio(tmp_path / name)


def test_a_decoder_waits_for_a_slow_reader(make):
    path = make("long.mka", "-af apad=whole_dur=240 -c:a flac")
    tracemalloc.start()
    with open_audio(path) as stream:
        time.sleep(0.5)
        samples = sum(map(len, stream.blocks))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert samples == pytest.approx(240 * RATE, abs=100)
    assert peak < 12 << 20


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3"])
@pytest.mark.parametrize(("rate", "gain"), [(16000, 1), (RATE, 10), (20000, 1)])
def test_encoded_audio_reads_back_without_clipping(tmp_path, caplog, suffix, rate, gain):
    path = Path(tmp_path, "a").with_suffix(suffix)
    path.write_bytes(encode_audio(Audio(gain * music(rate)[:, None], rate), suffix))
    assert_is_the_music(path)
    assert not caplog.records
