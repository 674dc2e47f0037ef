#pragma once

// Which config a product gets: the caller's, the table's or the built-in one, clamped to its sizes.

#include <algorithm>
#include <array>
#include <bit>
#include <graft/gemm/opencl/choice.hpp>
#include <graft/gemm/opencl/detail/capabilities.hpp>
#include <graft/gemm/opencl/detail/layout.hpp>
#include <graft/gemm/opencl/detail/tiling.hpp>
#include <graft/mlgo/table.hpp>
#include <optional>
#include <string>

namespace graft::gemm::opencl::detail {

inline constexpr Index elements_per_pixel = 4;

/// One of OpenCL's vector widths, or a larger power of two up to `limit`.
inline bool is_width(std::uint32_t width, std::uint32_t limit) {
  return width == 3 || (std::has_single_bit(width) && width <= limit);
}

/// A group is at most the whole panels that there are. An h0 of zero asks for all of them.
inline std::uint32_t clamp_group(std::uint32_t group, Index rows, std::uint32_t tile) {
  const Index panels = std::max<Index>(rows / tile, 1);
  return static_cast<std::uint32_t>(group == 0 ? panels : std::min<Index>(group, panels));
}

/// A tile over an operand in place is no larger than the operand, so that it reads nothing beyond it.
inline Config clamp_to(const Config& wanted, const Sizes& sizes) {
  Config config{mlgo::config_tree_type(wanted.family), wanted.family, wanted.m0, wanted.n0, wanted.k0};
  if (config.family == Family::reshaped) {
    config.v0 = clamp_group(std::max(wanted.v0, 1U), sizes.m, config.m0);
    config.interleave_lhs = wanted.interleave_lhs;
  } else {
    config.m0 = static_cast<std::uint32_t>(std::clamp<Index>(sizes.m, 1, config.m0));
  }
  if (config.family == Family::work_group) {
    config.v0 = wanted.v0;
    config.h0 = wanted.h0;
  }
  if (config.family == Family::native || config.family == Family::work_group) {
    while (config.n0 > std::max<Index>(sizes.n, 1) || !is_width(config.n0, wanted.n0)) --config.n0;
    return config;
  }
  config.h0 = clamp_group(wanted.h0, sizes.n, config.n0);
  config.interleave_rhs = wanted.interleave_rhs;
  config.transpose_rhs = wanted.transpose_rhs;
  config.export_cl_image = wanted.export_cl_image && sizes.n > 0 && sizes.k > 0 && sizes.batch > 0;
  return config;
}

/// How B is given.
struct Constraints {
  /// It is 1 where the products share B.
  Index b_batch = 1;
  bool b_is_packed_ahead = false;
  bool b_has_contiguous_rows = true;
  /// Whether the call can pack nothing.
  bool reads_in_place = false;
};

/// The largest tiles of which there are enough for all compute units, and no idle columns of work-items.
inline Config builtin_work_group(const Capabilities& device, const Sizes& sizes) {
  const Index large_groups = sizes.m / 128 * (sizes.n / 128);
  const std::uint32_t side =
      large_groups >= divide_up(device.compute_units, std::max<Index>(sizes.batch, 1)) ? 8 : 4;
  const std::uint32_t across = sizes.n <= 16 ? 4 : sizes.n <= 32 ? 8 : 16;
  const std::uint32_t down = device.largest_group >= 256 ? 16 : 4;
  return {.family = Family::work_group, .m0 = side, .n0 = side, .k0 = 16, .v0 = down, .h0 = across};
}

/// Empty if the device has room for the config's work-group.
inline std::string why_no_work_group(const Capabilities& device, const Config& config) {
  const Index most = std::min<Index>(device.largest_group, 1024);
  if (std::max(config.v0, config.h0) > most || work_items_of(config) < 2 || work_items_of(config) > most)
    return cat("v0 times h0 must be from 2 to ", most);
  if (local_bytes_of(config) <= device.local_bytes) return {};
  return cat("it needs ", local_bytes_of(config), " bytes of local memory, but the device has ",
             device.local_bytes);
}

/// Packing B is repaid over the rows of A. A CPU needs more of them while its cache holds what it reads of B.
inline Family builtin_family(const Capabilities& device, const Sizes& sizes, const Constraints& constraints) {
  if (suits_work_groups(device) && why_no_work_group(device, builtin_work_group(device, sizes)).empty())
    return Family::work_group;
  const bool is_cached = sizes.k <= 256 && constraints.b_has_contiguous_rows;
  const Index most_rows = !device.is_cpu ? 8 : is_cached ? 256 : 24;
  return sizes.m <= most_rows ? Family::native : Family::reshaped_only_rhs;
}

/// On a CPU, a tile that fills AVX2's registers, or for constant weights AVX-512's. Elsewhere, one small
/// enough for a GPU's thread.
inline Config builtin_config(const Capabilities& device, mlgo::DataType data_type, Family family,
                             const Sizes& sizes, const Constraints& constraints) {
  if (family == Family::work_group) return builtin_work_group(device, sizes);
  if (!device.is_cpu)
    return {.family = family,
            .m0 = 4,
            .n0 = 4,
            .k0 = 4,
            .v0 = 4,
            .h0 = 16,
            .interleave_lhs = true,
            .interleave_rhs = true};
  Config config{.family = family, .m0 = 6, .n0 = 16, .k0 = 4, .v0 = 1, .h0 = 1};
  if (device.lanes >= 16 && data_type != mlgo::DataType::f16 && constraints.b_is_packed_ahead) {
    config.n0 = sizes.n <= 16 ? 16 : sizes.n % 64 == 0 || sizes.n % 64 > 32 || sizes.n > 256 ? 64 : 32;
    config.m0 = config.n0 == 64 ? 6 : 8;
  }
  if (family != Family::native) return config;
  config.n0 = !constraints.b_has_contiguous_rows ? 8 : sizes.m == 1 ? 64 : sizes.m <= 3 ? 32 : 16;
  // A deeper step in place pays only where it transposes B, or converts several halves at once.
  if (constraints.b_has_contiguous_rows && data_type != mlgo::DataType::f16) config.k0 = 1;
  return config;
}

class Selector {
 public:
  /// An empty `table_name` is the device's own.
  Selector(const Capabilities& device, mlgo::DataType data_type, std::optional<mlgo::Table> table,
           const std::string& table_name, std::optional<Config> forced)
      : device_(&device),
        data_type_(data_type),
        table_(std::move(table)),
        table_names_(table_names_for(table_name.empty() ? table_name_of(device.name) : table_name)),
        forced_(forced) {}

  const Capabilities& device() const { return *device_; }

  /// Empty if `config` can run a product of these sizes.
  std::string why_unusable(const Config& config, const Sizes& sizes) const {
    check(sizes);
    if (config.m0 < 1 || config.m0 > 8) return "m0 must be from 1 to 8";
    if (!is_width(config.n0, 64)) return "n0 must be 1, 2, 3, 4, 8, 16, 32 or 64";
    if (config.family == Family::work_group)
      return is_width(config.k0, 32) ? why_no_work_group(*device_, config)
                                     : "k0 must be 1, 2, 3, 4, 8, 16 or 32";
    if (!is_width(config.k0, 16)) return "k0 must be 1, 2, 3, 4, 8 or 16";
    if (config.family == Family::native || !config.export_cl_image) return {};
    return why_no_image(clamp_to(config, sizes), sizes);
  }

  Choice select(const Sizes& sizes, const Constraints& constraints) const {
    check(sizes);
    const Sizes stored{sizes.m, sizes.n, sizes.k, constraints.b_batch};
    std::string fallback;
    const Config wanted =
        forced_ ? forced_config(stored, constraints) : tables_config(sizes, constraints, fallback);
    Choice choice(clamp_to(wanted, stored), std::move(fallback));
    choice.parts = parts_of(*device_, choice.config, sizes);
    return choice;
  }

 private:
  /// The nearest that can read the operands as they are given.
  static Family able_family(Family family, const Constraints& constraints) {
    if (family == Family::work_group) return family;
    if (constraints.reads_in_place || (constraints.b_is_packed_ahead && family == Family::native))
      return constraints.b_is_packed_ahead ? Family::reshaped_only_rhs : Family::native;
    return family;
  }

  Config forced_config(const Sizes& stored, const Constraints& constraints) const {
    Config config = *forced_;
    if (constraints.reads_in_place) config.family = able_family(config.family, constraints);
    const std::string reason = config.family != able_family(config.family, constraints)
                                   ? "it cannot read a B that is packed ahead"
                                   : why_unusable(config, stored);
    if (!reason.empty()) fail("the ", unusable(*forced_, reason));
    return config;
  }

  Config tables_config(const Sizes& sizes, const Constraints& constraints, std::string& fallback) const {
    const Sizes stored{sizes.m, sizes.n, sizes.k, constraints.b_batch};
    const Family builtin = builtin_family(*device_, sizes, constraints);
    const std::optional<Config> answer = ask(mlgo::TreeType::gemm_type, sizes, fallback);
    if (answer && answer->family == Family::native && constraints.b_is_packed_ahead)
      note(fallback, "the table's family, native, cannot read a B that is packed ahead");
    Family family = able_family(answer ? answer->family : builtin, constraints);
    if (const std::optional<Config> config = ask(mlgo::config_tree_type(family), sizes, fallback)) {
      const std::string reason = why_unusable(*config, stored);
      if (reason.empty()) return *config;
      note(fallback, "the table's " + unusable(*config, reason));
    }
    if (family == Family::work_group) family = able_family(builtin, constraints);
    return builtin_config(*device_, data_type_, family, sizes, constraints);
  }

  static void check(const Sizes& sizes) {
    for (const Index size : {sizes.m, sizes.n, sizes.k, sizes.batch}) {
      if (size < 0 || size > largest_size)
        fail("a product's sizes must be from 0 to ", largest_size, ", not ", size);
    }
  }

  static void note(std::string& fallback, const std::string& reason) {
    fallback += cat(fallback.empty() ? "" : "; ", reason);
  }

  static std::string unusable(Config config, const std::string& reason) {
    config.type = mlgo::config_tree_type(config.family);
    return cat(config.family, " config ", config, " is unusable: ", reason);
  }

  std::string why_no_image(const Config& config, const Sizes& sizes) const {
    if (data_type_ == mlgo::DataType::qasymm8) return "an image holds only f32 or f16";
    if (device_->image_width == 0) return "the device has no images";
    const Blocking blocking = blocking_of_b(config);
    if (blocking.line_width() % elements_per_pixel != 0)
      return cat("an image needs ", config.transpose_rhs ? "k0" : "n0", " to be a multiple of 4");
    const Index width = blocking.packed_row_length(sizes.k) / elements_per_pixel;
    const Index height = blocking.packed_rows(sizes.n) * sizes.batch;
    if (width <= device_->image_width && height <= device_->image_height) return {};
    return cat("B needs an image of ", width, "x", height, " pixels, but the device's largest is ",
               device_->image_width, "x", device_->image_height);
  }

  std::optional<Config> ask(mlgo::TreeType type, const Sizes& sizes, std::string& fallback) const {
    if (!table_) return std::nullopt;
    const auto narrow = [](Index size) { return static_cast<std::uint32_t>(size); };
    std::optional<mlgo::Tree> tree;
    for (auto name = table_names_.begin(); !tree && name != table_names_.end(); ++name)
      tree = table_->find(type, *name, data_type_);
    if (!tree) {
      note(fallback, cat("the table has no ", data_type_, " ", type, " tree for ", quote(table_names_[0])));
      return std::nullopt;
    }
    const auto answer = tree->query({narrow(sizes.m), narrow(sizes.n), narrow(sizes.k), narrow(sizes.batch)});
    if (!answer) note(fallback, cat("the table's ", type, " tree is too deep"));
    return answer;
  }

  const Capabilities* device_;
  mlgo::DataType data_type_;
  std::optional<mlgo::Table> table_;
  std::vector<std::string> table_names_;
  std::optional<Config> forced_;
};

}  // namespace graft::gemm::opencl::detail
