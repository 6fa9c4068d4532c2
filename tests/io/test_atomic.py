import os
import subprocess
import sys
import time

from notewright.io.files import write_atomically

KILLED_WHILE_WRITING = """
import os, sys, pathlib
from notewright.io.files import staged
with staged(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    print(draft.name, flush=True)
    os._exit(0)
"""


def test_what_a_killed_process_left_goes_but_not_what_another_may_be_writing(tmp_path):
    same, old, recent = (
        subprocess.check_output([sys.executable, "-c", KILLED_WHILE_WRITING, tmp_path / name], text=True)[:-1]
        for name in ("a.mid", "b.mid", "c.mid")
    )
    (tmp_path / ".mine.part").touch()
    for name in (old, ".mine.part"):
        os.utime(tmp_path / name, (0, time.time() - 25 * 3600))
    assert (tmp_path / same).exists()
    write_atomically(tmp_path / "a.mid", "whole")
    assert {path.name for path in tmp_path.iterdir()} == {"a.mid", recent, ".mine.part"}
