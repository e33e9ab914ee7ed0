"""What differs from one user's machine to another's: the console's encoding, the shell, and where one may write."""

import os
import subprocess
import sys

import pytest

KERNEL = "from dolbom.compiling import compiled\n@compiled\ndef twice(x): return 2 * x\nprint(twice(21))"


def run(*words, **settings):
    return subprocess.run([sys.executable, *words], env=os.environ | settings, capture_output=True)


@pytest.mark.parametrize(("encoding", "shown"), [("cp949", "명단 1-3?.csv"), ("cp1252", "?? 1–3?.csv")])
def test_a_console_that_lacks_a_character_still_gets_the_message(encoding, shown):
    done = run("-m", "dolbom", "tracks", "stays", "명단 1–3🙂.csv", "--lang", "ko", PYTHONIOENCODING=encoding)
    assert done.returncode == 2
    assert shown in done.stderr.decode(encoding)


@pytest.mark.parametrize(
    ("typed", "offered"), [("fore", b"forecast"), ("risk cont", b"contacts"), ("brief --o", b"--on")]
)
def test_the_shell_is_told_how_a_word_ends(typed, offered):
    asking = {"COMP_WORDS": f"dolbom {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert offered in run("-m", "dolbom", _DOLBOM_COMPLETE="complete_bash", **asking).stdout.split()


def test_kernels_are_kept_in_the_users_cache_and_not_beside_their_source(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL, "utf-8")
    done = run(tmp_path / "kernel.py", XDG_CACHE_HOME=str(tmp_path / "cache"), NUMBA_CACHE_DIR="")
    assert done.stdout.split() == [b"42"]
    (index,) = tmp_path.rglob("*.nbi")
    assert index.is_relative_to(tmp_path / "cache/dolbom")


def test_kernels_run_with_nowhere_to_keep_them(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL, "utf-8")
    (tmp_path / "__pycache__").touch()  # a file in a folder's place stops even root
    done = run(tmp_path / "kernel.py", XDG_CACHE_HOME=str(tmp_path / "__pycache__"), NUMBA_CACHE_DIR="")
    assert done.stdout.split() == [b"42"], done.stderr
