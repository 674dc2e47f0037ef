// Loaded twice with hidden visibility, so that each copy has its own statics, tables and type information.

#include <graft/formats/onnx.hpp>
#include <graft/formats/openvino.hpp>
#include <graft/formats/tflite.hpp>
#include <graft/ir/verify.hpp>
#include <graft/rewrite.hpp>

namespace in_library {

using namespace graft;
using namespace graft::pattern;

using Ops = TypeList<op::Add, op::Max, op::Relu>;

struct MaxAsRelu {
  static constexpr auto x = any<"x">(is_float);
  static constexpr auto pattern = call<op::Max>(x, 0);
  static constexpr auto replacement = call<op::Relu>(x);
};

struct Mark {
  int value = 0;
};

Model make() {
  Model model;
  Builder b(model.graph());
  const Node x = b.parameter("x", {ElementType::f32, {Dim::symbol("batch"), 4}});
  const Node y = b.call<op::Max>(b.call<op::Add>(x, 1), 0);
  y.set_user_data(Mark{7});
  b.outputs({{y, "y"}});
  return model;
}

Model load(const std::filesystem::path& path) {
  if (path.extension() == ".onnx") return onnx::read<Ops>(path);
  return path.extension() == ".xml" ? openvino::read<Ops>(path) : tflite::read<Ops>(path);
}

void save(const Model& model, const std::filesystem::path& path) {
  if (path.extension() == ".onnx") return onnx::write<Ops>(model, path);
  return path.extension() == ".xml" ? openvino::write<Ops>(model, path) : tflite::write<Ops>(model, path);
}

/// What one copy offers the other.
struct Library {
  decltype(&make) make_model = make;
  decltype(&load) load_model = load;
  const OpInfo* relu = &op_info<op::Relu>;
};

extern "C" {

[[gnu::visibility("default")]] const Library* library() {
  static constexpr Library own;
  return &own;
}

[[gnu::visibility("default")]] bool has_its_own_tables(const Library* other) {
  return other->relu != library()->relu;
}

[[gnu::visibility("default")]] bool rule_fires(const Library* other) {
  Model model = other->make_model();
  GraphRewrite<MaxAsRelu>{}.run(model);
  verify(model);
  const Node result = model.graph().outputs()[0];
  return result.is<op::Relu>() && result.has_user_data<Mark>() && result.user_data<Mark>()->value == 7;
}

[[gnu::visibility("default")]] bool symbols_are_equal(const Library* other) {
  const Model model = other->make_model();
  const Dim theirs = model.graph().outputs()[0].shape()[0];
  const Dim ours = Dim::symbol("batch");
  return equal(theirs, ours) == Truth::yes && (theirs * 2 - ours - ours).is(0);
}

[[gnu::visibility("default")]] bool error_is_caught(const Library* other) try {
  other->load_model("missing.onnx");
  return false;
} catch (const Error& error) {
  return error.place() == "missing.onnx";
}

[[gnu::visibility("default")]] void write_example(const char* path) { save(make(), path); }

[[gnu::visibility("default")]] void rewrite_file(const Library* reader, const char* from, const char* to) {
  Model model = reader->load_model(from);
  GraphRewrite<MaxAsRelu>{}.run(model);
  save(model, to);
}

}  // extern "C"

}  // namespace in_library
