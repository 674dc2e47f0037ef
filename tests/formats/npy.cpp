#include <graft/formats/npy.hpp>
#include <support/errors.hpp>
#include <support/scratch.hpp>

namespace graft::test {
namespace {

using namespace std::string_literals;

std::string npy_file(char version, const std::string& header, const std::string& data) {
  const std::string length = static_cast<char>(header.size()) + std::string(version == 1 ? 1 : 3, '\0');
  return "\x93NUMPY"s + version + '\0' + length + header + data;
}

TEST_CASE("an array is written as NumPy writes it") {
  const Scratch scratch;
  npy::write(Tensor::list<std::int16_t>({1, -2}), scratch / "a.npy");
  std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  header.resize(117, ' ');
  CHECK(MappedFile(scratch / "a.npy").text() == npy_file(1, header + "\n", "\1\0\xfe\xff"s));
}

TEST_CASE("arrays of each type and rank come back equal") {
  const Scratch scratch;
  using enum ElementType;
  for (const ElementType type : {f16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64, boolean}) {
    for (const Extents& extents : {Extents{}, Extents{3}, Extents{2, 0}, Extents{2, 1, 3}}) {
      const Tensor tensor = Tensor::filled(type, extents, 3);
      npy::write(tensor, scratch / "a.npy");
      CHECK(npy::read(scratch / "a.npy") == tensor);
    }
  }
  CHECK(error_of([&] { npy::write(Tensor::filled(bf16, {}, 1), scratch / "b.npy"); }) ==
        has("no element type bf16"));
}

TEST_CASE("an array in memory has the bytes of its file") {
  const Scratch scratch;
  const Tensor tensor = Tensor::list<std::int16_t>({1, -2});
  npy::write(tensor, scratch / "a.npy");
  const MappedFile file(scratch / "a.npy");
  CHECK(npy::to_bytes(tensor) == std::vector(file.bytes().begin(), file.bytes().end()));
  CHECK(npy::read(file.bytes(), file.owner()) == tensor);
}

TEST_CASE("each version is read, in Fortran order and big-endian too") {
  const Scratch scratch;
  const std::string header = "{'descr': '>u2', 'fortran_order': True, 'shape': (2, 3), }\n";
  for (const char version : {'\1', '\2', '\3'}) {
    const auto path = scratch.file("a.npy", npy_file(version, header, "\0\1\0\4\0\2\0\5\0\3\1\0"s));
    CHECK(npy::read(path) == Tensor::of<std::uint16_t>({2, 3}, {1, 2, 3, 4, 5, 256}));
  }
}

TEST_CASE("a bad array is named, with the cause") {
  const Scratch scratch;
  const auto error = [&](const std::string& contents) {
    return error_of([&] { npy::read(scratch.file("a.npy", contents)); });
  };
  const auto with = [](const std::string& type, const std::string& shape) {
    return npy_file(1, "{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}", "12345678");
  };
  CHECK(error("") == has("a.npy: the file is empty"));
  CHECK(error("1, 2, 3, 4, 5, 6") == has("a.npy: not a .npy file"));
  CHECK(error("PK\3\4") == has(".npz"));
  CHECK(error(with("'|O'", "(1,)")) == has("type '|O'"));
  CHECK(error(with("[('a', '<f4')]", "(1,)")) == has("records"));
  CHECK(error(with("'<f4'", "(-1,)")) == has("no tensor can have shape"));
  CHECK(error(with("'<f4'", "(2,")) == has("'shape'"));
  const std::string whole = with("'<f4'", "(2,)");
  CHECK(error(whole) == "no error");
  for (std::size_t size = 6; size < whole.size(); ++size)
    CHECK(error(whole.substr(0, size)) == has("cut off"));
}

}  // namespace
}  // namespace graft::test
