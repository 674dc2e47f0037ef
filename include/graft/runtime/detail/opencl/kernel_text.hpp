#pragma once

// Writes a kernel's parameters as its arguments are gathered, so that the two cannot disagree. Sizes are
// arguments, and one program serves them all.

#include <graft/gemm/opencl/detail/recipe.hpp>
#include <graft/runtime/detail/forms/walk.hpp>
#include <graft/runtime/detail/opencl/launch.hpp>

namespace graft::detail::fast::on_opencl {

/// W is the lanes of a work-item, and TEAM the work-items that share a row.
inline std::string common_source() {
  return std::string(driver::vector_source) + R"cl(
typedef WIDE(float, W) Floats;
typedef WIDE(int, W) Ints;
typedef LANES_OF(float, W) FloatLanes;
typedef LANES_OF(int, W) IntLanes;

// A share is the rows, the columns, and how many of each a work-item takes.
#define EACH_ROW \
  for (int row = get_global_id(1) * share.s2, end_row = min(row + share.s2, share.s0); row < end_row; ++row)
#define EACH_COLUMN \
  for (int column = get_global_id(0) * share.s3, end = min(column + share.s3, share.s1); column < end; column += W)
#define EACH_COLUMN_OF_TEAM for (int column = get_local_id(0) * W, end = share.s1; column < end; column += TEAM * W)
#define EACH_LANE for (int lane = 0; lane < W; ++lane)

INLINE Floats load_or(global const float* from, int count, float rest) {
#if READS_PAST_END
  IntLanes which;
  UNROLL EACH_LANE which.lanes[lane] = lane;
  return which.whole < count ? LOAD(W, from) : (Floats)rest;
#else
  if (count >= W) return LOAD(W, from);
  FloatLanes x;
  x.whole = rest;
  for (int lane = 0; lane < count; ++lane) x.lanes[lane] = from[lane];
  return x.whole;
#endif
}
INLINE Floats load_some(global const float* from, int count) { return load_or(from, count, 0); }

INLINE void store_some(Floats values, global float* to, int count) {
  if (count >= W) {
    STORE(W, values, to);
    return;
  }
  FloatLanes x;
  x.whole = values;
  int lane = 0;
  for (; W > 4 && lane + 4 <= count; lane += 4) vstore4(vload4(0, x.lanes + lane), 0, to + lane);
  for (; lane < count; ++lane) to[lane] = x.lanes[lane];
}

// Unlike fmax and fmin, these keep a NaN: the first two that of x alone.
INLINE Floats at_least(Floats x, Floats low) { return x < low ? low : x; }
INLINE Floats at_most(Floats x, Floats high) { return x > high ? high : x; }
INLINE Floats larger(Floats x, Floats y) { return y != y ? y : at_least(x, y); }
INLINE Floats smaller(Floats x, Floats y) { return y != y ? y : at_most(x, y); }

// `sizes` has a count, and from s2 on that many outer axes, the innermost first.
INLINE int8 coordinates_of(int row, int8 sizes) {
  LANES_OF(int, 8) at, size;
  at.whole = 0;
  size.whole = sizes;
  UNROLL for (int axis = 0; axis < 6; ++axis) {
    if (axis + 1 < sizes.s0) {
      at.lanes[2 + axis] = row % size.lanes[2 + axis];
      row /= size.lanes[2 + axis];
    } else if (axis < sizes.s0) {
      at.lanes[2 + axis] = row;
    }
  }
  return at.whole;
}

// `strides` has an offset, the columns' stride, and those of the outer axes.
INLINE int place_of(int8 at, int8 strides) {
  const int8 terms = at * strides;
  return strides.s0 + terms.s2 + terms.s3 + terms.s4 + terms.s5 + terms.s6 + terms.s7;
}

#define REPORT(culprit) \
  if (atomic_cmpxchg((volatile global int*)fault, 0, fault_mark) == 0) fault[1] = (culprit)
)cl";
}

class KernelText {
 public:
  KernelText(const Target& target, Index lanes) : target_(&target), lanes_(lanes) {
    define("W", lanes).define("READS_PAST_END", target.facts().is_cpu);
  }

  KernelText& define(std::string_view name, const auto& value) {
    return define_all(driver::define(name, value));
  }
  KernelText& define_all(std::string_view options) {
    definitions_ += options;
    return *this;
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
  KernelText& scratch(std::string_view name) { return place(name, "float", {Argument::scratch}); }

  /// Lets it use REPORT.
  KernelText& faults() {
    return place("fault", "long", {Argument::fault}).parameter("int fault_mark", {Argument::fault_mark}, 4);
  }

  KernelText& memory(std::string_view declaration, const cl::Memory& held) {
    return parameter(declaration, {.kind = Argument::memory, .held = held}, sizeof(cl_long));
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
    return parameter(cat("int4 ", name), {.kind = Argument::layout, .compute = std::move(compute)},
                     sizeof(cl_int4));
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

  bool fits_device() const { return argument_bytes_ + 32 <= target_->facts().largest_arguments; }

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

  Launch on(const driver::Grid& grid, std::string_view body, Index team = 1) const {
    const std::string group = team > 1 || target_->facts().is_cpu
                                  ? cat("__attribute__((reqd_work_group_size(", team, ", 1, 1))) ")
                                  : "";
    const driver::Recipe recipe{
        "run", &common_source, definitions_,
        cat(declarations_, "\nkernel ", group, "void run(", parameters_, ") {\n", start_, body, "\n}\n")};
    driver::Queue& queue = target_->queue();
    const auto lock = queue.lock();
    return {&queue, &queue.kernel_for(recipe), arguments_, grid, team};
  }

 private:
  /// On a CPU, enough to repay starting a work-item.
  static constexpr Index work_of_item = 16384;

  KernelText& parameter(std::string_view declaration, Argument argument, Index size) {
    parameters_ += cat(parameters_.empty() ? "" : ", ", declaration);
    arguments_.push_back(std::move(argument));
    const Index alignment = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(size)));
    argument_bytes_ = round_up(argument_bytes_, alignment) + size;
    return *this;
  }

  KernelText& place(std::string_view name, std::string_view type, Argument argument) {
    start_ +=
        cat("global ", type, "* ", name, " = (global ", type, "*)(", name, "_memory + ", name, "_offset);\n");
    return parameter(cat("global uchar* ", name, "_memory, uint ", name, "_offset"), std::move(argument), 12);
  }

  template <class T>
  KernelText& bytes(std::string_view type, std::string_view name, const T& value) {
    Argument argument{Argument::bytes, sizeof value};
    std::memcpy(&argument.value, &value, sizeof value);
    return parameter(cat(type, " ", name), std::move(argument), sizeof value);
  }

  const Target* target_;
  Index lanes_;
  std::string definitions_, declarations_, parameters_, start_;
  std::vector<Argument> arguments_;
  Index argument_bytes_ = 0;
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

/// A type as wide as an element, which must have a usual width.
inline const char* bits_name(const Value& value) {
  return value.width() == 1 ? "uchar" : value.width() == 2 ? "ushort" : value.width() == 4 ? "uint" : "ulong";
}

}  // namespace graft::detail::fast::on_opencl
