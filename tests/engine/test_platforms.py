"""What a mock can show of Windows and of network drives."""

import gc
import locale
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest
import soundfile

from notewright import InputError, read_audio
from notewright.cli import arguments
from notewright.errors import OutputError
from notewright.io import shell
from notewright_plugins.lib.notation import toolkit

WINDOWS = SimpleNamespace(platform="win32")


def test_windows_patterns_are_expanded(engine, scale, monkeypatch):
    for name in ("[live] a.mid", "[live] b.mid", "l a.mid"):
        scale.save(name)
    assert engine("convert", "*.mid", "-f", "csv").status == 1
    monkeypatch.setattr(arguments, "sys", WINDOWS)
    assert engine("convert", "[live]*.mid", "-f", "csv").out == "[live] a.csv\n[live] b.csv\n"
    assert "*.kar: " in engine("convert", "*.kar", "-f", "csv").err


@pytest.mark.parametrize(
    ("path", "word"), [(r"runs\a-1", r"runs\a-1"), (r"C:\My runs\José", r'"C:\My runs\José"')]
)
def test_windows_commands_have_windows_quotes(monkeypatch, path, word):
    monkeypatch.setattr(shell, "sys", WINDOWS)
    assert shell.shell_word(PureWindowsPath(path)) == word


def test_descriptors_are_closed_where_libsndfile_cannot_close_them(recordings, monkeypatch):
    opened = soundfile.SoundFile.__init__

    def never_closing(self, file, *rest, **options):
        opened(self, file, *rest, **options | {"closefd": False})

    monkeypatch.setattr(soundfile.SoundFile, "__init__", never_closing)
    (recordings / "bad.wav").write_text("words " * 100)
    gc.collect()
    before = psutil.Process().num_fds()
    for _ in range(10):
        read_audio(recordings / "a.wav")
        with pytest.raises(InputError, match="not audio"):
            read_audio(recordings / "bad.wav")
    assert psutil.Process().num_fds() - before < 5


def test_verovio_gets_a_utf8_locale_for_a_windows_home_with_an_accent(scale, tmp_path, monkeypatch):
    import verovio

    (tmp_path / "José").symlink_to(Path(verovio.__file__).parent)
    asked = []
    monkeypatch.setattr(toolkit, "sys", WINDOWS)
    monkeypatch.setattr(toolkit, "files", lambda _: tmp_path / "José")
    monkeypatch.setattr(locale, "setlocale", lambda *setting: asked.append(setting))
    assert scale.save(tmp_path / "a.svg").read_text().count('class="note"') >= 12
    assert (locale.LC_CTYPE, ".UTF8") in asked
    (tmp_path / "José").unlink()
    with pytest.raises(OutputError, match="cannot load its fonts"):
        scale.save(tmp_path / "b.svg")


def test_files_without_numbers_are_told_apart_by_name(engine, scale, monkeypatch):
    content, stat = scale.save("a.mid").read_bytes(), Path.stat
    scale.excerpt(0, 1).save("b.mid")

    def unnumbered(path, **options):
        mode, _, *rest = stat(path, **options)
        return os.stat_result((mode, 0, *rest))

    monkeypatch.setattr(Path, "stat", unnumbered)
    assert engine("convert", "a.mid", "-o", "b.mid", "--force").out == "b.mid\n"
    assert "is an input" in engine("convert", "a.mid", "-o", "./a.mid", "--force").err
    assert Path("a.mid").read_bytes() == content


def test_transcription_needs_no_jax(recordings):
    code = "import sys; sys.modules['jax'] = None; from notewright.cli import main; main()"
    command = [sys.executable, "-c", code, "transcribe", "a.wav", "-f", "mid,musicxml"]
    assert subprocess.check_output(command, cwd=recordings, text=True) == "a.mid\na.musicxml\n"
