"""Files are written, and verdicts kept, whatever happens to the streams."""

import os
import pty
import signal
import subprocess
import sys
import time

import pytest

import dtree_export as dt
from tests.support import EXAMPLES, loans

COMMAND = [sys.executable, "-m", "dtree_export"]


def into_closed_pipe(folder, *arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=writer, cwd=folder)
    os.close(writer)
    return done.returncode


def test_train_writes_its_files_although_nobody_reads(tmp_path):
    assert into_closed_pipe(tmp_path, "train", EXAMPLES / "lenses.txt", "-o", "t.json") == 0
    assert dt.load(tmp_path / "t.json").leaves == 9


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("verify other.json a.py", 1),
        ("diff a.json other.json", 1),
        ("validate a.json bad.json", 1),
        ("export other.json -o a.py --check", 1),
        ("show absent.json", 2),
        ("show --no-such-flag", 2),
        ("show a.json", 0),
    ],
)
def test_a_verdict_survives_a_closed_pipe(command, status, tmp_path):
    tree = dt.load(loans())
    tree.save(tmp_path / "a.json", tmp_path / "a.py")
    (tmp_path / "other.json").write_text(tree.to_json().replace("30000", "35000"))
    (tmp_path / "bad.json").write_text(tree.to_json().replace('"split": "home"', '"split": "x"'))
    assert into_closed_pipe(tmp_path, *command.split()) == status


def test_a_hang_up_leaves_no_temporary_file(tmp_path):
    command = [*COMMAND, "predict", EXAMPLES / "loans.json", "-", "-o", "out.csv"]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(tmp_path.iterdir()):
            time.sleep(0.01)
        process.send_signal(signal.SIGHUP)
        assert process.wait(60) == 130
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["loop.json", "loop.py"])
def test_a_loop_of_links_is_a_message(name, cli, tmp_path):
    (tmp_path / name).symlink_to(name)
    writing = cli("export", EXAMPLES / "loans.json", "-o", name, status=2).stderr
    assert "too many levels of symbolic links" in writing
    assert "too many levels of symbolic links" in cli("show", name, status=2).stderr
    assert (tmp_path / name).is_symlink()
    cli("export", EXAMPLES / "loans.json", "-o", name, "--check", status=1)


def test_on_a_terminal_train_prints_a_screenful_if_it_writes_files(tmp_path):
    screen, terminal = pty.openpty()
    command = [*COMMAND, "train", EXAMPLES / "loans.csv", "--algorithm", "cart", "-o", "t.json"]
    env = os.environ | {"LINES": "30", "NO_COLOR": "1"}
    subprocess.run(command, stdout=terminal, stderr=terminal, cwd=tmp_path, env=env, check=True)
    os.close(terminal)
    printed = os.read(screen, 100_000).decode()
    os.close(screen)
    assert dt.load(tmp_path / "t.json").leaves > 30
    assert 15 < printed.count("\n") < 30
    assert "Shown to depth" in printed
