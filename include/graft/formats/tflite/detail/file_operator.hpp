#pragma once

#include <graft/formats/tflite/detail/builtin.hpp>
#include <graft/formats/tflite/detail/source.hpp>
#include <graft/formats/tflite/detail/tensors.hpp>
#include <graft/ir/node.hpp>

namespace graft::tflite::detail {

/// A tensor of the subgraph being read.
struct FileTensor {
  const Table* table = nullptr;
  /// What the file says, and once a node computes it, what inference says.
  Type type = {};
  /// If it is a plain constant.
  Tensor constant = {};
  Bytes data = {};
  Node value = {};
  /// The operator that writes it, and which of its results it is.
  std::optional<std::size_t> producer = {};
  std::size_t result = 0;
  /// It is a variable, or is written more than once.
  bool is_mutable = false;
  bool is_input = false;
  bool is_read = false;
  bool is_mentioned = false;
};

/// Why no node type means the same as an operator, in words that follow its name.
struct Misfit : Error {
  using Error::Error;
};

inline void require(bool holds, const auto&... reason) {
  if (!holds) throw Misfit(cat(reason...));
}

/// The node that a builtin is to become.
struct Draft {
  AnyOp op;
  std::vector<OperandSource> operands;
};

/// A view of one operator. Whatever is asked of it that it does not have throws, which leaves it Opaque.
class FileOperator {
 public:
  FileOperator(const Table& table, Bits options_tag, std::span<const FileTensor> tensors)
      : inputs_(table.scalars("inputs")),
        outputs_(table.scalars("outputs")),
        intermediates_(table.scalars("intermediates")),
        tensors_(tensors) {
    if (const Schema* schema = table.field("builtin_options").member(options_tag)) {
      const bool has_own =
          table.scalar("builtin_options_type") == options_tag && table.has("builtin_options");
      options_ = has_own ? *table.child("builtin_options") : Table(*schema);
    }
  }

  std::size_t input_count() const { return inputs_.size(); }
  std::size_t output_count() const { return outputs_.size(); }
  bool has_input(std::size_t place) const { return place < inputs_.size() && inputs_[place] != no_tensor; }
  const FileTensor& input(std::size_t place) const { return tensor(inputs_, place); }
  const FileTensor& output(std::size_t place) const { return tensor(outputs_, place); }
  const FileTensor& intermediate(std::size_t place) const { return tensor(intermediates_, place); }
  const Shape& shape(std::size_t place) const { return input(place).type.shape(); }

  /// The size of an input's axis.
  Bits size(std::size_t place, Bits axis) const {
    require(shape(place)[axis].is_constant(), "with an unknown size of input ", place);
    return *shape(place)[axis].constant();
  }

  std::vector<Bits> integers(std::size_t place) const {
    const Tensor& constant = input(place).constant;
    require(is_integral(constant.element_type()), "with input ", place, " not a constant of integers");
    // Such a list has two entries for each axis at most, or one for each result.
    require(constant.size() <= std::max(2 * graft::detail::max_rank, output_count()), "with input ", place,
            " too long");
    return constant.to_vector<Bits>();
  }

  Bits integer(std::size_t place) const {
    require(input(place).constant.size() == 1, "with input ", place, " not one constant number");
    return integers(place)[0];
  }

  Bits option(std::string_view name) const { return options().scalar(name); }
  bool flag(std::string_view name) const { return option(name) != 0; }
  float real(std::string_view name) const { return float_of(option(name)); }
  std::vector<Bits> list(std::string_view name) const { return options().scalars(name); }

  void require_option(std::string_view name, Bits wanted) const {
    require(option(name) == wanted, "with ", name, " ", option(name));
  }

  /// 0 for none.
  Bits activation() const { return options_ ? activation_in(*options_) : 0; }

  /// The inputs as they stand, without those that are omitted at the end.
  std::vector<OperandSource> operands() const {
    std::vector<OperandSource> all;
    all.reserve(inputs_.size());
    for (std::size_t place = 0; place < inputs_.size(); ++place) all.emplace_back(place);
    while (!all.empty() && !has_input(all.size() - 1)) all.pop_back();
    return all;
  }

 private:
  const Table& options() const {
    if (!options_) fail("the format has no such options");
    return *options_;
  }

  const FileTensor& tensor(const std::vector<Bits>& list, std::size_t place) const {
    require(place < list.size() && list[place] != no_tensor, "with a tensor omitted");
    return tensors_[static_cast<std::size_t>(list[place])];
  }

  std::vector<Bits> inputs_;
  std::vector<Bits> outputs_;
  std::vector<Bits> intermediates_;
  std::span<const FileTensor> tensors_;
  std::optional<Table> options_;
};

inline Tensor index_list(const std::vector<Bits>& values) { return Tensor::list(values); }

}  // namespace graft::tflite::detail
