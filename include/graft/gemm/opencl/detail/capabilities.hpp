#pragma once

#include <algorithm>
#include <graft/core/detail/text.hpp>
#include <graft/gemm/matrix.hpp>
#include <graft/gemm/opencl/detail/bindings.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace graft::gemm::opencl::detail {

/// What the choice of a kernel, and its launch, need to know of a device.
struct Capabilities {
  std::string name{};
  bool is_cpu = false;
  bool has_fp16 = false;
  bool has_long = true;
  /// Whether its local memory is more than a part of the global one.
  bool has_local_memory = false;
  bool can_divide_exactly = false;
  /// In pixels. Zero without images.
  Index image_width = 0;
  Index image_height = 0;
  /// In pixels. Zero where an image cannot share a buffer's memory.
  Index image_pitch_alignment = 0;
  Index compute_units = 1;
  /// The floats in one of its own vectors.
  Index lanes = 1;
  Index largest_group = 1;
  /// In bytes.
  Index largest_buffer = 0;
  Index largest_arguments = 0;
  Index local_bytes = 0;
};

inline Capabilities capabilities_of(const cl::Device& device) {
  constexpr cl_device_info image_pitch_alignment = 0x104A;  // OpenCL 1.2's headers leave it to an extension
  const std::string extensions = cat(" ", info<std::string>(device, CL_DEVICE_EXTENSIONS), " ");
  const auto has = [&](const char* name) {
    return extensions.find(cat(" ", name, " ")) != std::string::npos;
  };
  const auto type = info<cl_device_type>(device, CL_DEVICE_TYPE);

  Capabilities capabilities{
      .name = info<std::string>(device, CL_DEVICE_NAME),
      .is_cpu = (type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == CL_DEVICE_TYPE_CPU,
      .has_fp16 = has("cl_khr_fp16"),
      .has_long = info<std::string>(device, CL_DEVICE_PROFILE) == "FULL_PROFILE" || has("cles_khr_int64"),
      .has_local_memory = info<cl_device_local_mem_type>(device, CL_DEVICE_LOCAL_MEM_TYPE) == CL_LOCAL,
      .can_divide_exactly = (info<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) &
                             CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
      .compute_units = info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
      .lanes = info<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT),
      .largest_group = static_cast<Index>(info<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
      .largest_buffer = static_cast<Index>(info<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
      .largest_arguments = static_cast<Index>(info<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE)),
      .local_bytes = static_cast<Index>(info<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE))};
  if (info<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE) return capabilities;
  capabilities.image_width = static_cast<Index>(info<std::size_t>(device, CL_DEVICE_IMAGE2D_MAX_WIDTH));
  capabilities.image_height = static_cast<Index>(info<std::size_t>(device, CL_DEVICE_IMAGE2D_MAX_HEIGHT));
  if (has("cl_khr_image2d_from_buffer"))
    capabilities.image_pitch_alignment = info<cl_uint>(device, image_pitch_alignment);
  return capabilities;
}

inline bool is_mali(std::string_view device_name) {
  const std::string name = graft::detail::lower_case(device_name);
  return name.starts_with("mali") || name.starts_with("immortalis");
}

/// Whether to try the `work-group` family unasked. A Mali's tables must stay ones that Arm Compute Library
/// reads.
inline bool suits_work_groups(const Capabilities& device) {
  return device.has_local_memory && !device.is_cpu && !is_mali(device.name);
}

/// A driver's name for a device as one word of an .mlgo file. A Mali gets Arm Compute Library's name.
inline std::string table_name_of(std::string_view device_name) {
  std::string name;
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  for (const char c : graft::detail::lower_case(device_name)) {
    if (is_letter(c) || (c >= '0' && c <= '9')) {
      name += c;
    } else if (!name.empty() && name.back() != '-') {
      name += '-';
    }
  }
  if (name.ends_with('-')) name.pop_back();
  if (name.starts_with("mali-") || name.starts_with("immortalis-")) {
    name.erase(0, name.find('-') + 1);
    name.resize(std::min(name.size(), name.find('-')));
    if (name.size() == 4 && name[0] == 't') name[2] = name[3] = '0';  // a T860 is a t800
  }
  return !name.empty() && is_letter(name[0]) ? name : "device" + name;
}

/// The names under which a device's trees may stand, the best first. Arm Compute Library drops what follows a
/// Mali's number, and names one that it does not know after its architecture.
inline std::vector<std::string> table_names_for(const std::string& name) {
  const std::size_t end = std::min(name.find_first_not_of("0123456789", 1), name.size());
  if (end < 3 || (name[0] != 'g' && name[0] != 't')) return {name};
  const std::string model = name.substr(0, end);
  constexpr std::string_view known =
      " g31 g51 g52 g57 g68 g71 g72 g76 g77 g78 g310 g510 g610 g615 g620 g710 g715 g720 ";
  if (name[0] == 't') return {name, "midgard"};
  if (known.find(cat(" ", model, " ")) != std::string_view::npos) return {name, model};
  return {name, model, "5th Gen"};
}

}  // namespace graft::gemm::opencl::detail
