// The whole graft command, with a vendor's node type and two passes of theirs.

#include <cmath>
#include <graft/command.hpp>
#include <graft/ops/activation.hpp>
#include <graft/ops/arithmetic.hpp>

using namespace graft;
using namespace graft::pattern;

namespace acme {

/// tanh(gain * x)
struct Squash {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float gain = 1;

  static void attributes(auto& self, auto& visit) { visit("gain", self.gain); }

  Type infer(Operands x) const { return x[0].type().without_values(); }
};

Tensor evaluate(const Squash& squash, Inputs x) {
  const std::span in = x[0].span<float>();
  return Tensor::generate<float>(x[0].extents(), [&](std::span<float> out) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = std::tanh(squash.gain * in[i]);
  });
}

struct FuseSquash {
  static constexpr std::string_view description = "tanh(gain * x) becomes Acme's Squash";
  static constexpr auto pattern = call<op::Tanh>(any<"x">(has_type(ElementType::f32)) * constant<"gain">);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Constant gain = get<"gain">(match);
    if (gain->size() != 1) return rewriter.decline("the gain is not one number");
    return rewriter.replace(rewriter.call(Squash{gain->at<float>(0)}, get<"x">(match)));
  }
};

struct ExpandSquash {
  static constexpr std::string_view description = "Spells Acme's Squash out for other runtimes";
  static constexpr PassProperties properties{.off_by_default = true};
  static constexpr auto pattern = call<Squash>(any<"x">);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Node scaled = rewriter.call<op::Mul>(get<"x">(match), rewriter.root().as<Squash>()->gain);
    return rewriter.replace(rewriter.call<op::Tanh>(scaled));
  }
};

}  // namespace acme

template <>
inline constexpr onnx::Row graft::onnx::row<acme::Squash>{.name = "Squash", .domain = "com.acme"};

template <>
inline constexpr tflite::Row graft::tflite::row<acme::Squash>{.name = "AcmeSquash"};

template <>
inline constexpr openvino::Row graft::openvino::row<acme::Squash>{.name = "Squash", .domain = "acme"};

int main(int argc, char** argv) {
  return graft::command<TypeList<acme::Squash>, TypeList<acme::FuseSquash, acme::ExpandSquash>>(argc, argv);
}
