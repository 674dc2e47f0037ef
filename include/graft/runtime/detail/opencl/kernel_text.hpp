#pragma once

// Writes a kernel's parameters as its arguments are gathered, so that the two cannot disagree. Sizes are
// arguments, and one program serves them all.

#include <graft/gemm/opencl/detail/recipe.hpp>
#include <graft/runtime/detail/forms/walk.hpp>
#include <graft/runtime/detail/opencl/common_source.hpp>
#include <graft/runtime/detail/opencl/launch.hpp>

namespace graft::detail::fast::on_opencl {

class KernelText {
 public:
  KernelText(const Target& target, Index lanes) : target_(&target), lanes_(lanes) {
    define("W", lanes).define("INDEX", "int").define("READS_PAST_END", target.facts().is_cpu);
  }

  KernelText& define(std::string_view name, const auto& value) {
    return define_all(driver::define(name, value));
  }
  KernelText& define_all(std::string_view options) {
    definitions_ += options;
    return *this;
  }

  /// For a quotient that is then rounded to a level, where the device can.
  KernelText& divide_exactly() {
    return define_all(target_->facts().can_divide_exactly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
  }

  /// Code that stands before the kernel.
  KernelText& declare(std::string_view code) {
    declarations_ += code;
    return *this;
  }

  KernelText& operand(std::string_view name, std::size_t index, std::string_view type = "float") {
    return place(name, cat("const ", type), {Argument::operand, index});
  }
  KernelText& result(std::string_view name, std::size_t index = 0, std::string_view type = "float") {
    return place(name, type, {Argument::result, index});
  }
  KernelText& scratch(std::string_view name, std::string_view type = "float") {
    return place(name, type, {Argument::scratch});
  }

  /// Lets it use REPORT.
  KernelText& faults() {
    return place("fault", "int", {Argument::fault}).parameter({"int fault_mark", {Argument::fault_mark}, 4});
  }

  KernelText& memory(std::string_view declaration, const cl::Memory& held) {
    return parameter({std::string(declaration), {.kind = Argument::memory, .held = held}, sizeof(cl_long)});
  }
  /// A copy of the values, of which there must be some.
  template <class T>
  KernelText& list(std::string_view type, std::string_view name, const std::vector<T>& values) {
    return memory(cat("global const ", type, "* ", name), target_->upload<T>(values));
  }
  KernelText& number(std::string_view name, Index value) { return bytes("int", name, narrowed(value)); }
  KernelText& real(std::string_view name, float value) { return bytes("float", name, value); }
  KernelText& four(std::string_view name, const Extents& values) {
    return bytes("int4", name, vector_of<cl_int4>(values));
  }
  KernelText& eight(std::string_view name, const Extents& values) {
    return bytes("int8", name, vector_of<cl_int8>(values));
  }
  KernelText& layout(std::string_view name, std::function<cl_int4(const Frame&)> compute) {
    return parameter(
        {cat("int4 ", name), {.kind = Argument::layout, .compute = std::move(compute)}, sizeof(cl_int4)});
  }

  /// Whether `sizes` and `strides` can describe the walk.
  static bool can_follow(const Walk& walk) { return walk.axes().size() <= 7; }

  /// For `coordinates_of`.
  KernelText& sizes(const Walk& walk) {
    Extents list{std::ssize(walk.axes()) - 1, 0};
    for (auto axis = walk.axes().rbegin() + 1; axis != walk.axes().rend(); ++axis) list.push_back(axis->size);
    return eight("sizes", list);
  }

  /// For `place_of`.
  KernelText& strides(std::string_view name, const Walk& walk, std::size_t array, Index offset = 0) {
    Extents list{offset};
    for (auto axis = walk.axes().rbegin(); axis != walk.axes().rend(); ++axis)
      list.push_back(axis->strides[array]);
    return eight(name, list);
  }

  /// Whether the device can take its arguments, once the numbers are in a buffer.
  bool fits_device() const { return argument_bytes(false) + 16 <= target_->facts().largest_arguments; }

  /// For a body of EACH_ROW and EACH_COLUMN. An element takes about `cost` operations.
  Launch over(Index rows, Index columns, std::string_view body, Index cost = 1) {
    const Index most = std::max<Index>(work_of_item / cost, 1);
    const bool is_cpu = target_->facts().is_cpu;
    const Index run = round_up(is_cpu ? even_piece(std::max<Index>(columns, 1), most, 1) : 1, lanes_);
    const Index band = is_cpu ? std::max<Index>(most / run, 1) : 1;
    return four("share", {rows, columns, band, run})
        .on({divide_up(columns, run), divide_up(rows, band), 1}, body);
  }

  /// For a body of EACH_ROW and EACH_COLUMN_OF_TEAM.
  Launch by_teams(Index rows, Index columns, std::string_view body) {
    const Index band = target_->facts().is_cpu ? std::max<Index>(work_of_item / 4 / columns, 1) : 1;
    const Index team = target_->team();
    return define("TEAM", team)
        .four("share", {rows, columns, band})
        .on({team, divide_up(rows, band), 1}, body, team);
  }

  /// Where the arguments are too many for the device, the numbers go through a buffer.
  Launch on(const driver::Grid& grid, std::string_view body, Index team = 1) const {
    const bool spills = argument_bytes(true) > target_->facts().largest_arguments;
    if (spills && !fits_device()) fail("its kernel has more arguments than the device takes");
    std::string list, start = start_;
    std::vector<Argument> arguments;
    std::vector<cl_int8> numbers;
    for (const auto& [declaration, argument, size] : parameters_) {
      if (spills && argument.kind == Argument::bytes) {
        start += cat("const ", declaration, " = *(global const ",
                     declaration.substr(0, declaration.find(' ')), "*)(numbers + ", numbers.size(), ");\n");
        numbers.push_back(argument.value);
      } else {
        list += cat(list.empty() ? "" : ", ", declaration);
        arguments.push_back(argument);
      }
    }
    if (spills) {
      list += ", global const int8* numbers";
      arguments.push_back({.kind = Argument::memory, .held = target_->upload<cl_int8>(numbers)});
    }
    const std::string group = team > 1 || target_->facts().is_cpu
                                  ? cat("__attribute__((reqd_work_group_size(", team, ", 1, 1))) ")
                                  : "";
    const driver::Recipe recipe{
        "run", &common_source, definitions_,
        cat(declarations_, "\nkernel ", group, "void run(", list, ") {\n", start, body, "\n}\n")};
    driver::Queue& queue = target_->queue();
    const auto lock = queue.lock();
    return {&queue, &queue.kernel_for(recipe), std::move(arguments), grid, team};
  }

 private:
  struct Parameter {
    std::string declaration;
    Argument argument;
    Index size;
  };

  /// On a CPU, enough to repay starting a work-item.
  static constexpr Index work_of_item = 16384;

  KernelText& parameter(Parameter added) {
    parameters_.push_back(std::move(added));
    return *this;
  }

  Index argument_bytes(bool with_numbers) const {
    Index total = 0;
    for (const auto& [declaration, argument, size] : parameters_) {
      if (with_numbers || argument.kind != Argument::bytes)
        total = round_up(total, static_cast<Index>(std::bit_floor(static_cast<std::size_t>(size)))) + size;
    }
    return total;
  }

  KernelText& place(std::string_view name, std::string_view type, Argument argument) {
    start_ +=
        cat("global ", type, "* ", name, " = (global ", type, "*)(", name, "_memory + ", name, "_offset);\n");
    return parameter(
        {cat("global uchar* ", name, "_memory, uint ", name, "_offset"), std::move(argument), 12});
  }

  template <class T>
  KernelText& bytes(std::string_view type, std::string_view name, const T& value) {
    Argument argument{Argument::bytes, sizeof value};
    std::memcpy(&argument.value, &value, sizeof value);
    return parameter({cat(type, " ", name), std::move(argument), sizeof value});
  }

  const Target* target_;
  Index lanes_;
  std::string definitions_, declarations_, start_;
  std::vector<Parameter> parameters_;
};

/// OpenCL's name for an element type, or nothing.
inline std::string_view type_name(const Value& value) {
  using enum ElementType;
  constexpr std::pair<ElementType, const char*> names[]{{f32, "float"}, {boolean, "uchar"}, {u8, "uchar"},
                                                        {i8, "char"},   {i16, "short"},     {u16, "ushort"},
                                                        {i32, "int"},   {u32, "uint"},      {i64, "long"}};
  for (const auto& [type, name] : names) {
    if (type == value.type.element_type()) return name;
  }
  return {};
}

inline bool can_compute_in(const Value& value, const Target& target) {
  return !type_name(value).empty() && (value.width() < 8 || target.facts().has_long);
}

/// A type as wide as an element, which must have a usual width.
inline const char* bits_name(const Value& value) {
  return value.width() == 1 ? "uchar" : value.width() == 2 ? "ushort" : value.width() == 4 ? "uint" : "uint2";
}

}  // namespace graft::detail::fast::on_opencl
