import pytest

from notewright import InputError
from notewright.io.files import find_pairs, find_recordings
from notewright_plugins.datasets.folder import FolderDataset


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def fill_pairs(folder, *stems):
    return fill(folder, *(stem + suffix for stem in stems for suffix in (".wav", ".midi")))


def partners(folder):
    return {pair.name: pair.midi.relative_to(folder).as_posix() for pair in find_pairs(folder)}


def names(dataset):
    splits = dataset.splits()
    return [[pair.name for pair in split] for split in (splits.train, splits.validation, splits.test)]


def test_recordings_are_found_at_any_depth_without_strays(tmp_path):
    folder = fill(tmp_path / ".music", "b.MP3", "x/a.m4a", "._b.MP3", ".trash/c.wav", "b.mid", "notes.txt")
    (folder / "x" / "loop").symlink_to(folder)
    assert find_recordings(folder) == [folder / "b.MP3", folder / "x" / "a.m4a"]


def test_pairs_share_a_stem_and_leftovers_are_named(tmp_path, caplog):
    fill(
        tmp_path, "op.1.wav", "op.1.mp3", "op.1.MID", "\u00c9.flac", "e\u0301.midi", "alone.wav", "lonely.mid"
    )
    assert partners(tmp_path) == {"op.1": "op.1.MID", "\u00c9": "e\u0301.midi"}
    assert all(name in caplog.text for name in ("alone.wav", "lonely.mid", "op.1.mp3"))


def test_folders_tell_equal_stems_apart(tmp_path):
    fill(tmp_path, "audio/a/1.wav", "audio/b/1.wav", "midi/a/1.mid", "midi/b/1.mid", "x/y/2.wav", "2.mid")
    fill_pairs(tmp_path, "3")
    assert partners(tmp_path) == {
        "3": "3.midi",
        "audio/a/1": "midi/a/1.mid",
        "audio/b/1": "midi/b/1.mid",
        "x/y/2": "2.mid",
    }


def test_leftovers_of_different_albums_are_not_paired(tmp_path):
    fill(fill_pairs(tmp_path, "bach/1", "liszt/1"), "bach/2.wav", "liszt/2.mid")
    assert set(partners(tmp_path)) == {"bach/1", "liszt/1"}


def test_a_folder_without_pairs_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no recording with a MIDI file"):
        find_pairs(fill(tmp_path, "a/1.wav", "b/1.wav", "c/1.mid"))
    with pytest.raises(InputError, match="no such folder"):
        find_pairs(tmp_path / "missing")


@pytest.mark.parametrize(("count", "sizes"), [(3, [1, 1, 1]), (5, [3, 1, 1]), (40, [32, 4, 4])])
def test_splits_follow_the_shares_wherever_the_folder_is(tmp_path, count, sizes):
    stems = [f"piece{number}" for number in range(count)]
    here, there = (names(FolderDataset(fill_pairs(tmp_path / place, *stems))) for place in "ab")
    assert here == there
    assert list(map(len, here)) == sizes
    assert sorted(name for split in here for name in split) == sorted(stems)


def test_too_few_pieces_are_refused(tmp_path):
    with pytest.raises(InputError, match="too few pieces"):
        FolderDataset(fill_pairs(tmp_path, "a", "b")).splits()
    assert list(map(len, names(FolderDataset(tmp_path, validation=0)))) == [1, 0, 1]
    with pytest.raises(ValueError, match="less than 1"):
        FolderDataset(tmp_path, validation=0.5, test=0.5)


def test_a_piece_on_two_maps_pianos_stays_in_one_split(tmp_path):
    pianos = "ENSTDkCl", "AkPnBcht"
    fill_pairs(tmp_path, *(f"{piano}/MUS/MAPS_MUS-{piece}_{piano}" for piano in pianos for piece in "abc"))
    pieces = [[name.split("-")[1][0] for name in split] for split in names(FolderDataset(tmp_path))]
    assert sorted(pieces) == [["a", "a"], ["b", "b"], ["c", "c"]]


def test_the_table_of_maestro_gives_the_splits(tmp_path):
    table = "canonical_title,split,midi_filename\n" + "".join(
        f'"Étude, No. 1",{split},2004/{stem}.midi\n'
        for stem, split in zip("abcd", ("test", "train", "test", "validation"), strict=True)
    )
    (tmp_path / "maestro-v3.0.0.csv").write_text(table, encoding="utf-8")
    fill_pairs(tmp_path, *(f"2004/{stem}" for stem in "abcd"))
    assert names(FolderDataset(tmp_path)) == [["2004/b"], ["2004/d"], ["2004/a", "2004/c"]]


def test_subfolders_give_the_splits_and_a_missing_one_comes_from_training(tmp_path):
    train, validation, test = names(
        FolderDataset(fill_pairs(tmp_path, "Train/a", "Train/b", "test/c", "test/d"))
    )
    assert test == ["test/c", "test/d"]
    assert sorted([train, validation]) == [["Train/a"], ["Train/b"]]


def test_a_whole_folder_can_be_a_test_set(tmp_path):
    assert names(FolderDataset(fill_pairs(tmp_path, "a", "b"), test=1)) == [[], [], ["a", "b"]]
