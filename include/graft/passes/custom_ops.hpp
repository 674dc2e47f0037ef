#pragma once

#include <graft/ops/movement.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {

/// Only a runtime knows what its custom operators do, so run this pass only if they are TensorFlow's. A
/// custom Erf needs no pass, since it is read as Erf.
struct ResolveCustomOps {
  static constexpr std::string_view description =
      "TFLite's custom AddV2 and BroadcastTo of f32 become builtins";
  static constexpr auto pattern = call<op::Opaque>(any<>(has_type(ElementType::f32)), any<>);

  static bool rewrite(Call<op::Opaque> call, Rewriter& rewriter) {
    const bool adds = call->op_type == "AddV2";
    if (call->domain != "custom" || (!adds && call->op_type != "BroadcastTo"))
      return rewriter.decline(call, " is not a known custom operator");
    try {
      return rewriter.replace(adds ? Node(rewriter.call<op::Add>(call.input(0), call.input(1)))
                                   : rewriter.call<op::Expand>(call.input(0), call.input(1)));
    } catch (const Error& error) {
      return rewriter.decline(error.what());
    }
  }
};

}  // namespace graft::passes
