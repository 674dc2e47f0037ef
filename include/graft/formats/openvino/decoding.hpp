#pragma once

#include <graft/formats/openvino/data.hpp>
#include <graft/formats/openvino/port_map.hpp>
#include <graft/formats/openvino/row_description.hpp>
#include <graft/ir/builder.hpp>
#include <graft/ops/conversion.hpp>
#include <graft/ops/shape.hpp>

namespace graft::openvino {
namespace detail {

class LayerReader;

/// The elements of an integer operand of any length, if they are known.
inline std::optional<Extents> constant_integers(Node node) {
  const auto constant = node.as<Constant>();
  return constant && is_integral(node.element_type()) ? constant->to_vector<std::int64_t>()
                                                      : known_integers(node);
}

/// The one element of a constant, which may be stored compressed.
inline std::optional<double> constant_number(Node node) {
  const bool is_compressed = node.is<op::Cast>() && node.element_type() == ElementType::f32 &&
                             bit_width(node.input(0).element_type()) <= 16;
  const auto constant = (is_compressed ? node.input(0) : node).as<Constant>();
  if (!constant || constant->size() != 1 || !is_computable(constant.element_type())) return std::nullopt;
  return constant->at(0);
}

}  // namespace detail

/// A layer that a row is reading, and the Builder for its node. That node gets the layer's name, rt_info and
/// spelling. For a layer with several outputs, give a tuple or an `op::MakeTuple`.
class Decoding : public Builder {
 public:
  Decoding(const Decoding&) = delete;
  Decoding& operator=(const Decoding&) = delete;
  virtual ~Decoding() = default;

  /// As the row spells it.
  std::string_view type() const { return type_; }
  /// The opset that introduced this version of the layer.
  int version() const { return version_; }
  /// The layer's attributes.
  const Data& data() const { return data_; }
  const std::vector<Node>& inputs() const { return inputs_; }

  /// Throws if the layer has no such input.
  Node input(std::size_t index) const {
    if (index >= inputs_.size()) detail::fail("input ", index, " is missing");
    return inputs_[index];
  }

  /// Empty if the layer has no such input.
  Node optional_input(std::size_t index) const { return index < inputs_.size() ? inputs_[index] : Node(); }

  /// The elements of an input, if they are known integers.
  std::optional<Extents> integers(std::size_t index) const { return detail::constant_integers(input(index)); }

  /// The element of an input that is a constant with just one, compressed or not.
  std::optional<double> number(std::size_t index) const { return detail::constant_number(input(index)); }

  /// How many outputs the layer declares.
  virtual std::size_t output_count() const = 0;

  /// An empty node, for a layer that does not fit. If no row fits, `reason` becomes the Opaque's.
  Node decline(std::string reason) const {
    reason_ = std::move(reason);
    return {};
  }

  /// The node that the row's differences alone describe. Empty if the layer does not fit them.
  Node plain() { return plain_(*this); }

  /// Its attributes. Nothing if the layer does not fit the differences.
  template <class Op>
  std::optional<Op> attributes() const {
    Op op{};
    AttributeReader reader{*this, fits_differences()};
    if constexpr (graft::detail::ir::ListsAttributes<Op>) Op::attributes(op, reader);
    return reader.fits ? std::optional(std::move(op)) : std::nullopt;
  }

  /// Its operands: the inputs that are not `constant_input`s.
  std::vector<Node> operands() const {
    std::vector<Node> kept = inputs_;
    for (const Difference& difference : row_->differences) {
      if (difference.kind == Difference::Kind::constant_input && difference.input < kept.size())
        kept[difference.input] = Node();
    }
    std::erase(kept, Node());
    return kept;
  }

  /// A view of a constant, or else a Reshape, which `Encoding::reshaped` takes out again.
  Node reshaped(Node value, const Extents& extents) {
    const auto tensor = value.as<Constant>();
    if (!tensor) return call(op::Reshape{.allowzero = true}, value, Tensor::list(extents));
    const Node view = constant(tensor->reshaped(extents));
    view.set_label(value.label());
    if (!value.metadata().properties.empty()) view.set_metadata(value.metadata());
    return view;
  }

  /// The port map of the body that is called "body", "then_body" or "else_body". Its indices are checked, and
  /// each parameter has exactly one input or is the `iteration`.
  virtual PortMap port_map(std::string_view body_name = "body") const = 0;

  /// That body, with its parameters and results in the file's order.
  virtual Body read_body(std::string_view body_name = "body") = 0;

  /// The types of its parameters.
  virtual std::vector<Type> body_parameters(std::string_view body_name = "body") const = 0;

  /// Adds its nodes to another graph, with an argument for each of its parameters, and gives its results.
  virtual std::vector<Node> inline_body(std::string_view body_name, std::span<const Node> arguments,
                                        Builder& builder) = 0;

 private:
  friend class detail::LayerReader;

  Decoding(FuncGraph graph, std::vector<Node>& made, Data data, std::vector<Node> inputs)
      : Builder(made), data_(std::move(data)), inputs_(std::move(inputs)) {
    move_to(graft::detail::ir::Access::live(graph));
  }

  Node decode_with(const Row& row, Node (*plain_decoder)(Decoding&), std::string_view type, int version) {
    row_ = &row;
    plain_ = plain_decoder;
    type_ = type;
    version_ = version;
    return row.decode != nullptr ? row.decode(*this) : plain();
  }

  struct AttributeReader {
    const Decoding& layer;
    bool fits;

    template <class T>
    void operator()(std::string_view name, T& field) {
      fits = fits && layer.read_attribute(name, field);
    }
  };

  template <class T>
  [[gnu::noinline]] bool read_attribute(std::string_view name, T& field) const {
    if constexpr (std::is_same_v<T, Tensor>) {
      return false;
    } else {
      std::string text;
      const Presence presence = find_attribute(name, text, detail::is_list<T>);
      if (presence != Presence::given) return presence == Presence::absent;
      return detail::parse_value(name, text, field) ||
             decline_value(detail::name_in_layer(row_->differences, name), text);
    }
  }

  bool decline_value(std::string_view name, std::string_view text) const {
    decline(detail::cat("with attribute ", detail::quote(name), " = ", detail::quote(text)));
    return false;
  }

  enum class Presence : std::uint8_t { given, absent, unfit };

  Presence find_attribute(std::string_view name, std::string& text, bool is_list) const {
    using detail::find_difference;
    if (const Difference* operand =
            find_difference(row_->differences, Difference::Kind::constant_input, name)) {
      if (!optional_input(operand->input) && is_list) return Presence::absent;
      const auto values = integers(operand->input);
      if (!values) decline(detail::cat("with operand ", operand->input, " not constant"));
      if (!values || (!is_list && values->size() != 1)) return Presence::unfit;
      text = detail::join(*values, ",");
      return Presence::given;
    }
    const std::string_view key = detail::name_in_layer(row_->differences, name);
    const Difference* fallback = find_difference(row_->differences, Difference::Kind::defaulted, key);
    if (!data_.has(key) && fallback == nullptr) return Presence::absent;
    text = data_.has(key) ? data_.text(key) : fallback->text;
    return Presence::given;
  }

  bool fits_differences() const {
    for (const auto& [kind, name, text, unused] : row_->differences) {
      if (kind != Difference::Kind::fixed && kind != Difference::Kind::broadcasting) continue;
      const bool needs_no_broadcast = data_.is(name, "none") || data_.is(name, "explicit");
      if (kind == Difference::Kind::broadcasting && needs_no_broadcast) continue;
      const bool is_same_truth =
          (text == "true" && data_.is(name, "1")) || (text == "false" && data_.is(name, "0"));
      if (!data_.is(name, text, text) && !is_same_truth) return decline_value(name, data_.text(name));
    }
    return true;
  }

  Data data_;
  std::vector<Node> inputs_;
  const Row* row_ = nullptr;
  Node (*plain_)(Decoding&) = nullptr;
  std::string_view type_;
  int version_ = 0;
  /// Why the last row that says so did not fit.
  mutable std::string reason_;
};

}  // namespace graft::openvino
