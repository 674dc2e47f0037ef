#pragma once

#include <graft/chef/detail/recipe_writer.hpp>
#include <graft/chef/detail/sparsity.hpp>

namespace graft::chef::detail {

/// Prints one tensor as an operand.
class OperandUncook {
 public:
  OperandUncook(const Table& tensor, RecipeWriter& out)
      : tensor_(tensor), out_(out), type_(type_of(tensor, out.format())), shape_(tensor.scalars("shape")) {}

  /// `is_port` marks a graph input or output.
  void uncook(std::string_view name, std::optional<std::string_view> data, bool is_port) {
    out_.open("operand");
    out_.string("name", name);
    out_.field("type", type_.name);
    if (type_.reach == Reach::extension) out_.extend(type_.name);
    print_shape();
    for (const char* flag : {"is_variable", "has_rank"})
      if (tensor_.scalar(flag) != 0) out_.field(flag, "true");
    if (tensor_.scalar("has_rank") != 0) out_.extend("has_rank");
    if (const Table* quantization = tensor_.child("quantization")) print_quantization(*quantization);
    print_data(data, is_port && out_.format() == Format::tflite);
    out_.lose_all_but(tensor_, {"shape", "type", "buffer", "name", "quantization", "is_variable", "sparsity",
                                "shape_signature", "has_rank"});
    out_.close();
  }

 private:
  static const TensorType& type_of(const Table& tensor, Format format) {
    if (const TensorType* type = tensor_type(tensor.scalar("type"), format)) return *type;
    fail("a recipe cannot hold element type ", tensor.scalar("type"));
  }

  void print_shape() {
    if (tensor_.has("shape_signature")) out_.dims("shape_signature", tensor_, "shape_signature");
    if (!tensor_.has("shape")) return;
    out_.open("shape");
    for (Bits& extent : shape_) {
      if (extent < 0) {
        out_.lose("a recipe cannot hold a negative dim in a shape, so it has 1 there");
        extent = 1;
      }
      out_.item("dim", cat(extent));
    }
    out_.end_list("dim");
    out_.close();
  }

  void print_quantization(const Table& quantization) {
    const Table* details = quantization.child("details");
    if (details != nullptr && details->schema().name == "MXQuantization") {
      out_.open("mx_quant");
      out_.field("axis", cat(details->scalar("axis")));
      out_.close();
      out_.lose_all_but(quantization, {"details_type", "details"});
    } else if (!quantization.values().empty()) {
      out_.open("quant");
      for (const char* name : {"min", "max", "scale", "zero_point"}) out_.list(name, quantization, name);
      if (const Bits axis = quantization.scalar("quantized_dimension"); axis != 0)
        out_.field("quantized_dimension", cat(axis));
      out_.close();
      out_.lose_all_but(quantization, {"min", "max", "scale", "zero_point", "quantized_dimension"});
    }
  }

  void print_sparsity(const Table& sparsity) {
    out_.open("sparsity");
    for (const char* name : {"traversal_order", "block_map"}) out_.dims(name, sparsity, name);
    for (const Table& dimension : sparsity.tables("dim_metadata")) {
      out_.open("dim_metadata");
      out_.scalar(wire::keyword("format", Names::dimension_type), dimension.scalar("format"));
      out_.field("dense_size", cat(dimension.scalar("dense_size")));
      for (const char* name : index_vector_names) {
        const Table* vector = dimension.child(name);
        if (vector == nullptr) continue;
        out_.open(name);
        out_.list("dim", *vector, "values");
        out_.scalar(wire::keyword("type", Names::index_type), vector->schema().tag);
        out_.close();
      }
      out_.close();
    }
    out_.close();
  }

  void print_data(std::optional<std::string_view> data, bool must_be_raw) {
    const Table* sparsity = tensor_.child("sparsity");
    if (sparsity != nullptr && data && !must_be_raw) {
      if (const auto dense = densify(type_, shape_, *data, *sparsity); dense && print_explicit(*dense)) {
        out_.field("make_sparse", "true");
        return;
      }
    }
    if (sparsity != nullptr) print_sparsity(*sparsity);
    if (!data || (data->empty() && (must_be_raw || product(shape_) != 0))) return;
    if (must_be_raw || !print_explicit(*data)) print_raw(*data);
  }

  /// Prints nothing unless an explicit filler gives exactly this data.
  bool print_explicit(std::string_view data) {
    const std::size_t wanted = product(shape_);
    if (type_.element == Element::string) {
      const auto strings = unpack_strings(data);
      if (!strings || (wanted != 0 && wanted != strings->size())) return false;
      print_filler("explicit", strings->size(), [&](std::size_t i) { return (*strings)[i]; });
      return true;
    }
    const std::size_t count = wanted != 0 ? wanted : data.size() * 8 / type_.bits;
    if (!can_spell(data, count)) return false;
    print_filler("explicit", count,
                 [&](std::size_t i) { return element_text(type_, load_element(type_, data, i)); });
    return true;
  }

  bool can_spell(std::string_view data, std::size_t count) const {
    if (type_.element == Element::opaque || type_.byte_count(count) != data.size()) return false;
    if (type_.bits == 4) return count % 2 == 0 || load_element(type_, data, count) == 0;
    for (std::size_t i = 0; i < count; ++i)
      if (!has_text(type_, load_element(type_, data, i))) return false;
    return true;
  }

  void print_raw(std::string_view data) {
    constexpr std::size_t per_arg = 20;
    out_.extend("the bytes filler");
    print_filler("bytes", (data.size() + per_arg - 1) / per_arg,
                 [&](std::size_t i) { return data.substr(i * per_arg, per_arg); });
  }

  void print_filler(std::string_view tag, std::size_t count, const auto& arg) {
    out_.open("filler");
    out_.string("tag", tag);
    for (std::size_t i = 0; i < count; ++i) out_.item("arg", literal(arg(i)));
    out_.end_list("arg");
    out_.close();
  }

  const Table& tensor_;
  RecipeWriter& out_;
  const TensorType& type_;
  std::vector<Bits> shape_;
};

}  // namespace graft::chef::detail
