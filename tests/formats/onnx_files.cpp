// Files on disk, and bytes that are not a model.

#include <graft/core/mapped_file.hpp>
#include <support/scratch.hpp>

#include "onnx_support.hpp"

namespace graft::test {
namespace {

/// x times a weight, in a Loop.
std::string looping_model() {
  Sketch sketch;
  const Node weight = sketch.constant(Tensor::filled(ElementType::f32, {4, 4}, 0.5));
  const Node body = sketch.body([&](Builder& inner) {
    inner.parameter("i", {ElementType::i64, {}});
    const Node going = inner.parameter("going", {ElementType::boolean, {}});
    const Node product = inner.call<op::MatMul>(inner.parameter("v", f32({2, 4})), weight);
    inner.outputs({going, inner.call<op::ReduceMean>(product, integers({0}))});
  });
  const Node loop = sketch.call<op::Loop>(body, sketch.scalar(ElementType::i64, 3), Node(), sketch.x);
  raise_opset(sketch.end(sketch.element(loop, 0)), 11);
  return to_bytes(sketch);
}

std::size_t entries_in(const Scratch& scratch) {
  return static_cast<std::size_t>(std::distance(std::filesystem::directory_iterator(scratch.folder()), {}));
}

TEST_CASE("weights are views of the file, and writing over it is safe") {
  const Scratch scratch;
  const std::string bytes = looping_model();
  const auto path = scratch.file("model.onnx", bytes);
  const Model model = read_onnx(path);
  const Tensor weight = *model.graph().nodes()[0].as<Constant>();
  // A mapping starts on a page, so a view's address tells where in the file it lies.
  const std::string_view data(reinterpret_cast<const char*>(weight.bytes().data()), weight.bytes().size());
  CHECK(reinterpret_cast<std::uintptr_t>(data.data()) % 4096 == bytes.find(data));
  write_onnx(model, path);
  write_onnx(model, path);
  CHECK(MappedFile(path).text() == bytes);
  CHECK(entries_in(scratch) == 1);
}

TEST_CASE("a failed write leaves the old file") {
  const Scratch scratch;
  const auto path = scratch.file("model.onnx", "old");
  Sketch sketch;
  sketch.end(sketch.call<Unwritable>(sketch.x));
  CHECK(error_of([&] { write_onnx(sketch, path); }) == has("model.onnx: Unwritable"));
  CHECK(MappedFile(path).text() == "old");
  CHECK(entries_in(scratch) == 1);
}

TEST_CASE("a model over 2 GB does not go into one message") {
  const Scratch scratch;
  const auto path = scratch.file("zeros", "");
  std::filesystem::resize_file(path, std::uintmax_t{1} << 31);
  const MappedFile zeros(path);
  Sketch sketch;
  sketch.end(
      sketch.constant(Tensor::share(ElementType::u8, {std::int64_t{1} << 31}, zeros.bytes(), zeros.owner())));
  CHECK(error_of([&] { to_bytes(sketch); }) == has("over ONNX's 2 GB"));
}

TEST_CASE("a file that is no model is named, with the cause") {
  const Scratch scratch;
  const auto error = [&](std::string_view contents) {
    return error_of([&] { read_onnx(scratch.file("bad.onnx", contents)); });
  };
  CHECK(error_of([&] { read_onnx(scratch / "absent.onnx"); }) ==
        has("absent.onnx: cannot read: No such file"));
  CHECK(error("") == has("bad.onnx: the file is empty"));
  CHECK(error("<!DOCTYPE html><html>") == has("bad.onnx: not an ONNX model"));
  CHECK(error("version https://git-lfs.github.com/spec/v1\noid sha256:00\n") ==
        has("bad.onnx: not an ONNX model: it is a Git LFS pointer"));
  const std::string bytes = looping_model();
  for (std::size_t size = 1; size < bytes.size(); ++size)
    CHECK(error(bytes.substr(0, size)) == has("cut off"));
}

TEST_CASE("a damaged model is refused in one line, or else can be written") {
  const std::string bytes = looping_model();
  std::size_t refused = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    for (const int flip : {0x01, 0x08, 0x80}) {
      std::string damaged = bytes;
      damaged[i] = static_cast<char>(damaged[i] ^ flip);
      const std::string message = error_of([&] {
        Model model = from_bytes(damaged);
        reread(model);
        reread_at(model, 21);
      });
      CHECK(message.find('\n') == std::string::npos);
      refused += message != "no error" ? 1 : 0;
    }
  }
  CHECK(refused > bytes.size());
}

/// A field that holds a string or a message.
std::string field(char key, const std::string& contents) {
  std::string out(1, key);
  std::size_t size = contents.size();
  for (; size >= 128; size /= 128) out += static_cast<char>(128 + size % 128);
  return out + static_cast<char>(size) + contents;
}

TEST_CASE("damage in a part that is kept whole is an Error once that part is needed") {
  Sketch sketch;
  const std::string cut_off_integers = field('\x2a', field('\x0a', "axis") + field('\x42', "\x80"));
  sketch.end(sketch.call(op::Opaque{"", "DFT", sketch.x.type(), cut_off_integers}, sketch.x));
  Model model = reread_at(sketch, 17);
  CHECK(error_of([&] { raise_opset(model, 20); }) == has("damaged"));
}

TEST_CASE("nesting is bounded") {
  std::string graph;
  for (int depth = 0; depth < 1000; ++depth)
    graph = field('\x0a', field('\x22', "Nest") + field('\x2a', field('\x32', graph)));
  const std::string model = "\x08\x07" + field('\x3a', graph) + field('\x42', "\x10\x0d");
  CHECK(error_of([&] { from_bytes(model); }) == has("nested more than 64 deep"));
}

}  // namespace
}  // namespace graft::test
