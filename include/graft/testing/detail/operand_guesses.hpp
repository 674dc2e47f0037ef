#pragma once

// What a call's further operands are likely to be, given its first. A wrong guess costs only another try.

#include <algorithm>
#include <graft/ir/any_op.hpp>
#include <graft/ops/detail/checks.hpp>
#include <graft/testing/detail/choices.hpp>
#include <string_view>

namespace graft::testing::detail {

struct Guess {
  Type type;
  /// If there is one, the operand is this constant, unless the pattern says otherwise.
  Tensor value = {};
  bool is_positive = false;
};

class OperandGuesses {
 public:
  OperandGuesses(Choices& choices, const AnyOp& op, const Type& first)
      : choices_(choices),
        name_(op.info().name),
        attributes_(op.attributes()),
        type_(first.element_type()),
        x_(first.shape()) {
    if (first.is_quantized() || name_ == "DequantizeLinear" || name_.starts_with("QLinear"))
      type_ = ElementType::f32;
    if (has(op.info().traits, Traits::elementwise)) roles_ = name_ == "Clip" ? "0" : "b";
    for (const auto& [names, roles] : known_roles) {
      if (names.find(cat(" ", name_, " ")) != std::string_view::npos) roles_ = roles;
    }
    if (name_.starts_with("Reduce")) roles_ = "a";
  }

  /// The last role stands for all later operands.
  Guess operator()(std::size_t index) {
    if (name_.starts_with("RNN") || name_.starts_with("GRU") || name_.starts_with("LSTM"))
      return recurrent(index);
    const char role = roles_.empty() ? choices_.one_of({'b', '=', '=', 'c', 'l', 'm', 'a', '0'})
                                     : roles_[std::min(index, roles_.size()) - 1];
    switch (role) {
      case '=': return reals(x_);
      case '0': return reals({}, choices_.one_in(2));
      case 'c': return reals({x_[1]}, true);
      case 'l': return reals({x_[-1]});
      case 'f': return reals({filters_});
      case 'w': return reals(weights());
      case 'm': return reals(right_factor());
      case 'o': return reals(choices_.one_in(2) ? Shape{filters_} : Shape{1, filters_});
      case 'M': return {Type(choices_.one_of({type_, ElementType::boolean}), {x_[-2], x_[-2]})};
      case 'h': return reals({x_[0], x_[2], x_[3] / 2});
      case 'q': return reals({}, true);
      case 'z': return constant(Tensor::filled(choices_.one_of({ElementType::i8, ElementType::u8}), {}, 3));
      case 'A': return constant(Tensor::scalar(choices_.between(-rank(), rank() - 1)));
      case 'i':
        return constant(choices_.one_in(2) ? Tensor::scalar(choices_.between(-2, 1))
                                           : Tensor::list(choices_.list(1 + choices_.below(3), -2, 1)));
      case 's': return constant(Tensor::list(scales()));
      case 'b': return reals(broadcasting(x_, choices_));
      default: return constant(Tensor::list(integers(role)));
    }
  }

  /// Mostly the shape itself.
  static Shape broadcasting(const Shape& shape, Choices& choices) {
    std::vector<Dim> dims = shape.dims();
    const std::size_t choice = choices.below(10);
    if (dims.empty() || choice < 4) return dims;
    if (choice < 6) return {};
    if (choice == 6) return {dims.back()};
    const std::size_t axis = choice == 9 ? 1 : choices.below(dims.size());
    for (std::size_t i = 0; i < dims.size(); ++i) dims[i] = (i == axis) == (choice == 7) ? 1 : dims[i];
    return dims;
  }

 private:
  static constexpr std::pair<std::string_view, std::string_view> known_roles[]{
      {" Conv ConvTranspose ChannelsLastConv ChannelsLastDepthwiseConv ChannelsLastConvTranspose ", "wf"},
      {" MatMul TransposedMatMul Gemm BatchedGemm MatMulInteger ", "mo"},
      {" FullyConnected ", "mf"},
      {" BatchNormalization InstanceNormalization GroupNormalization ", "c"},
      {" LayerNormalization LayerNormalizationWithStatistics RMSNormalization InstanceNorm RoPE ", "l"},
      {" Concat Pack SwiGLU GeGLU Einsum ", "="},
      {" Attention ", "==M="},
      {" ScaledDotProductAttention ", "==Mq"},
      {" QuantizeLinear DequantizeLinear ", "qz"},
      {" RotaryEmbedding ", "h"},
      {" FakeQuantize ", "0q0q"},
      {" MVN NormalizeL2 ", "a"},
      {" TopK ", "k"},
      {" ScatterUpdate ", "I="},
      {" Interpolate4 Interpolate1 ", "es-"},
      {" Squeeze ", "1"},
      {" Unsqueeze ", "u"},
      {" CumSum CumProd ", "A"},
      {" Gather GatherOrZero BatchGather ", "i"},
      {" Reshape ", "r"},
      {" Expand Broadcast ", "e"},
      {" Tile ", "t"},
      {" Pad ", "p0-"},
      {" Slice ", "<>x+"},
      {" StridedSlice ", "<>+"},
      {" Split ", "/"},
      {" Upsample Resize10 ", "s"},
      {" SpaceToBatch BatchToSpace ", "BP"}};

  std::int64_t rank() const { return std::ssize(x_.dims()); }
  std::int64_t size(std::int64_t axis) const { return x_[axis].constant().value_or(2); }
  Guess reals(Shape shape, bool is_positive = false) const {
    return {Type(type_, std::move(shape)), {}, is_positive};
  }
  static Guess constant(const Tensor& value) { return {Type::of(value), value}; }

  template <class T>
  T attribute(std::string_view name, T otherwise) const {
    for (const auto& [key, value] : attributes_) {
      if (key == name && std::holds_alternative<T>(value)) return std::get<T>(value);
    }
    return otherwise;
  }

  Shape weights() {
    Extents sizes = attribute("kernel_shape", Extents());
    if (sizes.empty())
      sizes = choices_.list(static_cast<std::size_t>(std::max<std::int64_t>(rank() - 2, 0)), 1, 3);
    const bool is_last = name_.starts_with("ChannelsLast"), is_depthwise = name_.ends_with("DepthwiseConv");
    const std::int64_t channels = size(is_last ? -1 : 1);
    const std::int64_t group =
        is_depthwise ? channels : std::max<std::int64_t>(attribute<std::int64_t>("group", 1), 1);
    filters_ = group * choices_.between(1, 3);
    if (name_ == "ConvTranspose") {
      sizes.insert(sizes.begin(), {channels, filters_ / group});
    } else {
      sizes.insert(is_last ? sizes.end() : sizes.begin(), is_depthwise ? filters_ : channels / group);
      sizes.insert(sizes.begin(), is_depthwise ? 1 : filters_);
    }
    return Shape(sizes);
  }

  /// Often square, since a flag that is dropped then changes no shape.
  Shape right_factor() {
    const auto flag = [&](const char* one, const char* other) {
      return attribute<std::int64_t>(one, attribute<std::int64_t>(other, 0)) != 0;
    };
    const Dim depth = x_[flag("transA", "transpose_a") && rank() > 1 ? -2 : -1];
    filters_ = choices_.one_in(2) ? depth.constant().value_or(3) : 3;
    std::vector<Dim> dims{depth, filters_};
    if (flag("transB", "transpose_b") || name_ == "FullyConnected") std::swap(dims[0], dims[1]);
    if (rank() > 2 && choices_.one_in(3)) dims.insert(dims.begin(), x_.dims().begin(), x_.dims().end() - 2);
    return dims;
  }

  /// ONNX's layers have the weights first. OpenVINO's cells and sequences have the states first, and a cell
  /// no directions.
  Guess recurrent(std::size_t index) const {
    constexpr std::int64_t hidden = 2;
    const std::int64_t gates = name_[0] == 'R' ? 1 : name_[0] == 'G' ? 3 : 4;
    const std::int64_t directions = attribute<std::string>("direction", "") == "bidirectional" ? 2 : 1;
    const bool is_cell = name_.ends_with("Cell"), is_onnx = !is_cell && !name_.ends_with("Sequence");
    const std::string order = is_onnx ? "wrblss" : cat(gates == 4 ? "ss" : "s", is_cell ? "" : "l", "wrb");
    const Dim batch = x_[is_onnx ? 1 : 0];
    std::vector<Dim> dims{directions, gates * hidden};
    switch (order[std::min(index, order.size()) - 1]) {
      case 'w': dims.push_back(x_[-1]); break;
      case 'r': dims.emplace_back(hidden); break;
      case 'b':
        dims[1] = (is_onnx ? 2 * gates : gates + attribute<std::int64_t>("linear_before_reset", 0)) * hidden;
        break;
      case 'l':
        return constant(Tensor::filled(ElementType::i32, {batch.constant().value_or(1)},
                                       static_cast<double>(size(is_onnx ? 0 : 1))));
      default:
        return reals(is_cell   ? Shape{batch, hidden}
                     : is_onnx ? Shape{directions, batch, hidden}
                               : Shape{batch, directions, hidden});
    }
    return reals(std::vector(dims.begin() + (is_cell ? 1 : 0), dims.end()), true);
  }

  std::vector<float> scales() {
    std::vector<float> all(x_.dims().size(), 1);
    for (std::size_t axis = 2; axis < all.size(); ++axis) all[axis] = choices_.one_of({1.0F, 1.5F, 2.0F});
    return all;
  }

  Extents integers(char role) {
    const std::size_t count = x_.dims().size();
    Extents list(count);
    switch (role) {
      case 'a': return choices_.one_in(2) ? Extents{-1} : choices_.axes(count, 1 + choices_.below(count));
      case 'u': return {choices_.between(-rank() - 1, rank())};
      case 'k': return {choices_.between(1, 2)};
      case 'I':
        return choices_.axes(static_cast<std::size_t>(size(attribute<std::int64_t>("axis", 0))), SIZE_MAX);
      case 't': return choices_.list(count, 1, 2);
      case '-': return first_axes(count);
      case '<': return choices_.list(sliced_ = 1 + choices_.below(count), 0, 1);
      case '>': return choices_.one_in(2) ? Extents(sliced_, INT64_MAX) : choices_.list(sliced_, 2, 5);
      case 'x': return choices_.axes(count, sliced_);
      case '+': return choices_.list(sliced_, 1, choices_.between(1, 3));
      case '1': return {std::find(x_.dims().begin(), x_.dims().end(), Dim(1)) - x_.dims().begin()};
      case '/': return {1, size(attribute<std::int64_t>("axis", 0)) - 1};
      case 'r': return regrouped();
      case 'p':
        list = choices_.list(2 * count, 0, 1);
        if (count > 2 && !choices_.one_in(4)) list[0] = list[count] = list[1] = list[count + 1] = 0;
        return list;
      case 'e':
        for (std::int64_t axis = 0; std::int64_t& entry : list) entry = x_[axis++].constant().value_or(1);
        std::replace(list.begin(), list.end(), std::int64_t{1}, choices_.between(1, 3));
        if (choices_.one_in(2)) list.insert(list.begin(), 2);
        return list;
      default:
        list = role == 'B' ? choices_.list(count, 1, 2) : choices_.list(count, 0, choices_.between(0, 1));
        if (count > 0) list[0] = role == 'B' ? 1 : 0;
        return list;
    }
  }

  /// A Reshape's target, which joins two axes, splits one, adds one or keeps them all.
  Extents regrouped() {
    Extents sizes;
    for (const Dim& dim : x_.dims()) sizes.push_back(dim.constant().value_or(-1));
    const auto place = sizes.begin() + choices_.between(0, rank() - 1);
    const std::size_t choice = sizes.empty() ? 0 : choices_.below(5);
    if (choice == 0) return {-1};
    if (choice == 1) sizes.insert(place, 1);
    if (choice == 2 && *place % 2 == 0) {
      *place /= 2;
      sizes.insert(place, 2);
    }
    if (choice == 3 && place + 1 != sizes.end()) {
      place[1] = std::max<std::int64_t>(place[0] * place[1], -1);
      sizes.erase(place);
    }
    return sizes;
  }

  Choices& choices_;
  std::string_view name_, roles_;
  std::vector<Attribute> attributes_;
  ElementType type_;
  Shape x_;
  std::int64_t filters_ = 1;
  std::size_t sliced_ = 1;
};

}  // namespace graft::testing::detail
