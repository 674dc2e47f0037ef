#pragma once

#include <graft/formats/openvino/layer.hpp>
#include <graft/formats/openvino/row_description.hpp>

namespace graft::openvino::detail {

/// Visits a node's attributes for `Encoding::plain`.
class AttributeWriter {
 public:
  AttributeWriter(const Row& row, Layer& layer) : row_(row), layer_(layer) {}

  template <class T>
  [[gnu::noinline]] void operator()(std::string_view name, const T& field) {
    const Difference* operand = find_difference(row_.differences, Difference::Kind::constant_input, name);
    if constexpr (std::is_same_v<T, std::int64_t>) {
      if (operand != nullptr) return insert(operand->input, Tensor::scalar(field));
    } else if constexpr (std::is_same_v<T, Extents>) {
      if (operand != nullptr) return insert(operand->input, Tensor::list(field));
    }
    if constexpr (!std::is_same_v<T, Tensor>) {
      const std::string_view key = name_in_layer(row_.differences, name);
      if (!key.empty()) layer_.set(key, field);
    }
  }

 private:
  void insert(std::size_t index, const Tensor& value) {
    std::vector<Input>& inputs = layer_.inputs;
    inputs.emplace(inputs.begin() + static_cast<std::ptrdiff_t>(std::min(index, inputs.size())), value);
  }

  const Row& row_;
  Layer& layer_;
};

using WriteAttributes = void (*)(Node, AttributeWriter&);

}  // namespace graft::openvino::detail
