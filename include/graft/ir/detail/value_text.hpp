#pragma once

#include <graft/ir/attribute.hpp>
#include <string>

namespace graft::detail::ir {

/// "0.5" or "[1, 2]" for a few numbers; otherwise "f32[64,3]".
inline std::string summary_of(const Tensor& tensor) {
  constexpr std::size_t most_shown = 8;
  if (tensor.size() > most_shown || tensor.rank() > 1 || !is_computable(tensor.element_type()))
    return tensor.describe();
  const std::string values = is_floating(tensor.element_type()) ? join(tensor.to_vector<float>())
                                                                : join(tensor.to_vector<std::int64_t>());
  return tensor.rank() == 0 ? values : cat("[", values, "]");
}

/// Empty for a value that is unset or empty.
inline std::string attribute_value_text(const AttributeValue& value) {
  const auto list = [](const auto& items) { return items.empty() ? "" : cat("[", join(items, ","), "]"); };
  if (const auto* number = std::get_if<std::int64_t>(&value)) return text_of(*number);
  if (const auto* number = std::get_if<float>(&value)) return text_of(*number);
  if (const auto* text = std::get_if<std::string>(&value)) return text->empty() ? "" : quote(*text);
  if (const auto* tensor = std::get_if<Tensor>(&value)) return *tensor ? summary_of(*tensor) : "";
  if (const auto* items = std::get_if<std::vector<std::int64_t>>(&value)) return list(*items);
  if (const auto* items = std::get_if<std::vector<float>>(&value)) return list(*items);
  if (const auto* items = std::get_if<std::vector<std::string>>(&value)) return list(*items);
  return {};
}

}  // namespace graft::detail::ir
