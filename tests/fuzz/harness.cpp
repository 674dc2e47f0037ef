#include "harness.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>

std::filesystem::path fuzz::scratch(std::string_view name) {
  static const std::filesystem::path folder = [] {
    const auto path = std::filesystem::temp_directory_path() / graft::detail::cat("fuzz-", ::getpid());
    std::filesystem::create_directory(path);
    return path;
  }();
  return folder / name;
}

std::filesystem::path fuzz::saved(std::string_view name, std::string_view bytes) {
  const std::filesystem::path path = scratch(name);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

void fuzz::report(std::string_view what) {
  std::fputs(graft::detail::cat("FINDING: ", what, "\n").c_str(), stderr);
  std::abort();
}

// `run` puts these in the place of mmap and munmap, since ASan sees no overrun of a mapped file.
extern "C" void* map_to_heap(void*, std::size_t size, int, int, int file, off_t offset) noexcept {
  void* bytes = std::malloc(size);
  fuzz::require(::pread(file, bytes, size, offset) == static_cast<ssize_t>(size), "a short read");
  return bytes;
}

extern "C" int unmap_from_heap(void* bytes, std::size_t) noexcept {
  std::free(bytes);
  return 0;
}
