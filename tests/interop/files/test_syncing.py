"""A file that replaces another is on the disk before the old one goes."""

import errno
import os

import pytest
from specimens import PAIRS, assert_one_line, command, compiled_preload, copy, listing, one_of_each

RECORDER = r"""
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

extern "C" int dprintf(int, const char*, ...);

#define REAL(name) ((decltype(&name))dlsym(RTLD_NEXT, #name))
using Path = const char*;

extern "C" int fsync(int file) {
  if (getenv("SYNC_ERROR")) return errno = atoi(getenv("SYNC_ERROR")), -1;
  struct stat status;
  fstat(file, &status);
  dprintf(2, "sync %lu %ld\n", status.st_ino, S_ISREG(status.st_mode) ? status.st_size : 0);
  return REAL(fsync)(file);
}

static void note_rename(Path from) {
  struct stat status;
  if (getenv("SYNC_ERROR") || lstat(from, &status) != 0 || !S_ISREG(status.st_mode)) return;
  dprintf(2, "rename %lu %ld\n", status.st_ino, status.st_size);
}

extern "C" int rename(Path from, Path to) { return note_rename(from), REAL(rename)(from, to); }
extern "C" int renameat2(int a, Path from, int b, Path to, unsigned flags) {
  return note_rename(from), REAL(renameat2)(a, from, b, to, flags);
}
"""


@pytest.fixture(scope="module")
def recorder(tmp_path_factory):
    return compiled_preload(tmp_path_factory.mktemp("recorder"), RECORDER)


def assert_each_rename_lies_between_syncs(result, folder, count):
    assert result.returncode == 0, result.stderr
    calls = result.stderr.splitlines()
    renames = [place for place, call in enumerate(calls) if call.startswith("rename")]
    assert len(renames) == count
    for place, following in zip(renames, [*renames[1:], None], strict=True):
        assert calls[place].replace("rename", "sync") in calls[: renames[0]]
        assert f"sync {folder.stat().st_ino} 0" in calls[place:following]


@pytest.mark.parametrize("pair", PAIRS)
def test_both_files_of_a_pair_are_synced_and_so_is_their_folder(pair, recorder, tmp_path):
    result = copy(pair.save(tmp_path / "new", "Sub", 3), pair.save(tmp_path), environment=recorder)
    assert_each_rename_lies_between_syncs(result, tmp_path, 2)


def test_a_single_file_is_synced_where_its_link_leads(recorder, tmp_path):
    (tmp_path / "link.tflite").symlink_to(one_of_each(tmp_path / "real") / "model.tflite")
    result = command("opt", "link.tflite", "-o", "link.tflite", cwd=tmp_path, environment=recorder)
    assert_each_rename_lies_between_syncs(result, tmp_path / "real", 1)


def test_weights_that_were_there_already_are_synced_too(recorder, tmp_path):
    path = one_of_each(tmp_path) / "model.onnx"
    weights = os.stat(f"{path}.data")
    calls = copy(path, path, environment=recorder).stderr
    assert f"sync {weights.st_ino} {weights.st_size}" in calls.partition("rename")[0]


@pytest.mark.parametrize("name", ["model.onnx", "model.xml", "model.tflite"])
def test_a_sync_that_fails_leaves_the_old_model(name, recorder, tmp_path):
    before, path = listing(one_of_each(tmp_path)), tmp_path / name
    assert_one_line(
        copy(path, path, environment=recorder | {"SYNC_ERROR": str(errno.EIO)}), "Input/output error"
    )
    assert listing(tmp_path) == before
    # A file system that cannot sync is still written to.
    assert copy(path, path, environment=recorder | {"SYNC_ERROR": str(errno.EINVAL)}).returncode == 0
