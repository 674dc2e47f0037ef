#include "onnx_support.hpp"

#include <graft/formats/onnx.hpp>

template <>
inline constexpr graft::onnx::Row graft::onnx::row<graft::test::Scale>{
    .name = "Scale", .domain = "com.example", .since = 2};

namespace graft::test {
namespace {

using SuiteOps = Join<op::All, TypeList<Scale, Unwritable>>;

template <class Ops>
Model read_copy(const std::string& bytes) {
  const auto copy = std::make_shared<const std::vector<char>>(bytes.begin(), bytes.end());
  return onnx::read<Ops>(std::as_bytes(std::span(*copy)), copy);
}

}  // namespace

Model read_onnx(const std::filesystem::path& path) { return onnx::read<SuiteOps>(path); }
Model from_bytes(const std::string& bytes) { return read_copy<SuiteOps>(bytes); }
Model from_bytes_without_scale(const std::string& bytes) { return read_copy<op::All>(bytes); }
void write_onnx(const Model& model, const std::filesystem::path& path) { onnx::write<SuiteOps>(model, path); }
std::string to_bytes(const Model& model) {
  const std::vector<std::byte> bytes = onnx::to_bytes<SuiteOps>(model);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
OperatorCounts count_operators(const Model& model) { return onnx::count_operators<SuiteOps>(model); }
void raise_opset(Model& model, int opset) { onnx::raise_opset<SuiteOps>(model, opset); }

TEST_CASE("a model built in code is written at the opset of its target") {
  Model model;
  Builder b(model.graph());
  const Node gelu = b.call<op::Gelu>(b.parameter("x", {ElementType::f32, {2}}));
  b.outputs({{gelu, "y"}});
  CHECK_FALSE(onnx::target<SuiteOps>(19).has(gelu));
  model.set_target(onnx::target<SuiteOps>(21));
  CHECK(model.target().has(gelu));
  CHECK(reread(model).target().version() == 21);
  CHECK(error_of([] { onnx::target<SuiteOps>(6); }) == has("not 6"));
}

TEST_CASE("each of ONNX's node types has a row, whose differences name attributes that it has") {
  using Families =
      Join<op::ArithmeticOps, op::MathOps, op::TrigonometryOps, op::BitwiseOps, op::ActivationOps,
           op::LogicOps, op::ConversionOps, op::ShapeOps, op::MovementOps, op::RearrangementOps,
           op::IndexingOps, op::ScatterOps, op::SelectionOps, op::LinearQuantizationOps,
           op::DynamicQuantizationOps, op::GenerationOps, op::RandomOps, op::CumulativeOps, op::ReductionOps,
           op::NormalizationOps, op::LocalNormalizationOps, op::ResizeOps, op::AttentionOps,
           op::ConvolutionOps, op::PoolingOps, op::MatrixOps, TypeList<op::Einsum, op::Scan, op::BatchedGemm>,
           op::QLinearOps, op::ControlOps, op::RecurrentOps, op::DetectionOps, op::ExponentialOps,
           op::GatedOps, op::FurtherResultOps, op::SpectrumOps, op::WarpingOps>;
  const auto& table = onnx::detail::table_of<op::All>();
  std::size_t node_types = 0;
  for_each_type<Without<Families, op::Rsqrt, op::SquaredDifference, op::FloorDiv, op::TransposedMatMul>>(
      [&]<class Op> { ++node_types; });
  CHECK(table.size() == node_types);
  using Kind = onnx::Difference::Kind;
  for (std::size_t i = 0; i < table.size(); ++i) {
    for (const onnx::Difference& one : table[i].differences) {
      if (one.kind == Kind::added_attribute || one.kind == Kind::required_attribute)
        CHECK_NOTHROW(onnx::detail::position_of(table[i].defaults, one.attribute));
    }
  }
}

}  // namespace graft::test
