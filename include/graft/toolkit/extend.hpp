#pragma once

// All that it takes to define node types, their rows and rules, and to hand them to the toolkit.

#include <graft/formats/onnx/row.hpp>
#include <graft/formats/openvino/row.hpp>
#include <graft/formats/tflite/row.hpp>
#include <graft/rewrite.hpp>
#include <graft/toolkit/detail/extension_parts.hpp>
#include <graft/toolkit/extension.hpp>

namespace graft {
namespace detail::toolkit {

template <class... Ops>
struct OwnTypes {
  using List = typename decltype((
      Pack<>{} + ... +
      std::conditional_t<qualified_name<Ops>.starts_with("graft::op::"), Pack<>, Pack<Ops>>{}))::List;
};

}  // namespace detail::toolkit

/// The extension with the node types in `Ops` and the steps in `Passes`, which are both type lists. Only
/// these are compiled: a built-in node type in the list is passed over. The rows must have been given before
/// this is called.
template <class Ops, class Passes = TypeList<>>
Extension extension_of() {
  using Own = typename Apply<detail::toolkit::OwnTypes, Ops>::List;
  static const detail::toolkit::ExtensionParts parts{
      Apply<onnx::detail::ErasedRows, Own>::rows, Apply<openvino::detail::ErasedRows, Own>::rows,
      tflite::detail::custom_rows<Own>, &Evaluators::of<Own>(),
      detail::toolkit::group_of<Apply<Pipeline, Passes>>(true)};
  return Extension(parts);
}

}  // namespace graft
