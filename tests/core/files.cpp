#include <csignal>
#include <graft/core/detail/mapping.hpp>
#include <graft/core/mapped_file.hpp>
#include <graft/core/output_file.hpp>

#include "support/errors.hpp"
#include "support/scratch.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("a file that cannot be mapped is named, with the cause") {
  const Scratch scratch;
  CHECK(error_of([&] { MappedFile{scratch / "gone"}; }) == has("gone: cannot read: No such file"));
  CHECK(error_of([&] { MappedFile{scratch.folder()}; }) == has("Is a directory"));
  CHECK(MappedFile(scratch.file("empty", "")).bytes().empty());
}

TEST_CASE("bytes are the same after their pages are released, mapped or not") {
  const Scratch scratch;
  const auto in_memory = std::make_shared<std::string>(1 << 20, 'x');
  const MappedFile file(scratch.file("weights", *in_memory));
  std::filesystem::remove(scratch / "weights");
  detail::release_pages(file.bytes().subspan(3), file.owner());
  detail::release_pages(std::as_bytes(std::span(*in_memory)), in_memory);
  CHECK(file.text().find_first_not_of('x') == std::string::npos);
  CHECK(in_memory->find_first_not_of('x') == std::string::npos);
}

TEST_CASE("an error is one line of UTF-8, whatever a path holds") {
  const Error error("caf\xc3\xa9\n\xc3", "\xed\xa0\x80 \xc0\x80 \xf0\x9f\x99\x82");
  CHECK(error.place() == "caf\xc3\xa9\\x0a\\xc3");
  CHECK(error.cause() == "\\xed\\xa0\\x80 \\xc0\\x80 \xf0\x9f\x99\x82");
  CHECK(error.within("outer").cause() == error.cause());
}

TEST_CASE("an output replaces the old file only on commit, and leaves nothing else behind") {
  const Scratch scratch;
  const auto path = scratch.file("model", "old");
  const MappedFile before(path);
  OutputFile(path).write("abandoned");
  CHECK(MappedFile(path).text() == "old");

  const std::string large(1 << 20, 'x');
  OutputFile output(path);
  output.write("a");
  output.write(large);
  output.write("z");
  output.commit();
  CHECK((MappedFile(path).text() == "a" + large + "z"));
  CHECK(before.text() == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.folder()), {}) == 1);
}

TEST_CASE("the library sets no signal handler unasked") {
  const Scratch scratch;
  const auto before = std::signal(SIGHUP, SIG_DFL);
  OutputFile(scratch / "file").commit();
  CHECK((std::signal(SIGHUP, before) == SIG_DFL));
}

TEST_CASE("an output follows a symbolic link and keeps the file's permissions") {
  namespace fs = std::filesystem;
  const Scratch scratch;
  const auto real = scratch.file("real", "old");
  fs::permissions(real, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(real, scratch / "link");
  OutputFile output(scratch / "link");
  output.write("new");
  output.commit();
  CHECK(MappedFile(real).text() == "new");
  CHECK(fs::status(real).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(error_of([&] { OutputFile{scratch / "no/such"}; }) == has("no/such: cannot write"));
}
