"""A library that makes the command fail, or sends it a signal, at a chosen call to the system."""

import shutil

from specimens import cached

# A graph with the other's weights would give 13 or 8.
OLD, NEW = 12, 7

FAULTS = r"""
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

extern "C" int raise(int);

static bool is_set(const char* name) { return getenv(name) != nullptr; }

// Call number FAULT_AT raises SIGNAL. Without one it finds the disk full, as do all later ones with STUCK.
static bool fails(bool needs_space) {
  static int calls = 0;
  const int fault = atoi(getenv("FAULT_AT"));
  if (is_set("SIGNAL")) return ++calls == fault && raise(atoi(getenv("SIGNAL")));
  if (!needs_space || ++calls < fault || (calls > fault && !is_set("STUCK"))) return false;
  errno = ENOSPC;
  return true;
}

static bool lacks_links() { return is_set("NO_LINKS") && (errno = EPERM); }

#define WRAP(Result, name, parameters, arguments, failure) \
  extern "C" Result name parameters { \
    return failure ? -1 : ((Result(*) parameters)dlsym(RTLD_NEXT, #name))arguments; \
  }
using Path = const char*;
WRAP(long, write, (int file, const void* bytes, size_t size), (file, bytes, size), file > 2 && fails(true))
WRAP(int, rename, (Path from, Path to), (from, to), fails(true))
WRAP(int, renameat2, (int a, Path from, int b, Path to, unsigned flags), (a, from, b, to, flags),
     lacks_links() || fails(true))
WRAP(int, mkdir, (Path path, unsigned mode), (path, mode), fails(true))
WRAP(int, link, (Path from, Path to), (from, to), lacks_links() || fails(true))
WRAP(int, symlink, (Path from, Path to), (from, to), lacks_links() || fails(true))
WRAP(int, unlink, (Path path), (path), fails(false))
WRAP(int, unlinkat, (int folder, Path path, int flags), (folder, path, flags), fails(false))
WRAP(int, flock, (int file, int operation), (file, operation), fails(false))
WRAP(int, open, (Path path, int flags, unsigned mode), (path, flags, mode), is_set("OPENS") && fails(false))
WRAP(int, open64, (Path path, int flags, unsigned mode), (path, flags, mode), is_set("OPENS") && fails(false))
"""


def old_output(pair, situation, folder):
    shutil.rmtree(folder, ignore_errors=True)
    if situation == "absent":
        folder.mkdir()
        return folder / pair.name
    return cached(pair, folder) if situation == "links" else pair.save(folder)
