#pragma once

// Built programs on disk. A file is a checksum, all that decided the program, and the driver's binary. One
// that is damaged, or for something else, counts as missing, and one that cannot be written is done without.

#include <cstdlib>
#include <graft/core/detail/hash.hpp>
#include <graft/core/mapped_file.hpp>
#include <graft/core/output_file.hpp>
#include <graft/gemm/opencl/detail/bindings.hpp>
#include <vector>

namespace graft::gemm::opencl::detail {

class ProgramCache {
 public:
  using Binary = std::vector<unsigned char>;

  explicit ProgramCache(const cl::Device& device)
      : folder_(usual_folder()),
        driver_(cat(info<std::string>(cl::Platform(info<cl_platform_id>(device, CL_DEVICE_PLATFORM), true),
                                      CL_PLATFORM_VERSION),
                    "\n", info<std::string>(device, CL_DEVICE_NAME), "\n",
                    info<std::string>(device, CL_DEVICE_VERSION), "\n",
                    info<std::string>(device, CL_DRIVER_VERSION), "\n")) {}

  bool is_on() const { return !folder_.empty(); }

  /// Empty if there is none. `program` is its options and its source.
  Binary find(std::string_view program) const try {
    if (!is_on()) return {};
    const std::string key = key_of(program);
    const MappedFile file(folder_ / digest_of(key));
    const std::string_view text = file.text(), rest = text.substr(std::min(text.size(), digest_size));
    if (!rest.starts_with(key) || !text.starts_with(digest_of(rest))) return {};
    return {rest.begin() + std::ssize(key), rest.end()};
  } catch (const Error&) {
    return {};
  }

  void store(std::string_view program, const Binary& binary) const try {
    namespace fs = std::filesystem;
    if (fs::create_directories(folder_)) fs::permissions(folder_, fs::perms::owner_all);
    const std::string key = key_of(program), rest = key + std::string(binary.begin(), binary.end());
    OutputFile file(folder_ / digest_of(key));
    file.write(digest_of(rest));
    file.write(rest);
    file.commit();
  } catch (const std::exception&) {
    return;
  }

 private:
  static constexpr std::size_t digest_size = 16;

  static std::filesystem::path usual_folder() {
    if (const char* own = std::getenv("GRAFT_OPENCL_CACHE")) return own;
    for (const auto& [name, within] : {std::pair{"XDG_CACHE_HOME", "graft/opencl"},
                                       {"HOME", ".cache/graft/opencl"},
                                       {"LOCALAPPDATA", "graft/opencl"}}) {
      const char* base = std::getenv(name);
      if (base != nullptr && std::filesystem::path(base).is_absolute())
        return std::filesystem::path(base) / within;
    }
    return {};
  }

  static std::string digest_of(std::string_view text) {
    std::string digits;
    for (std::uint64_t hash = graft::detail::hash_text(text); digits.size() < digest_size; hash >>= 4)
      digits += "0123456789abcdef"[hash & 15];
    return digits;
  }

  std::string key_of(std::string_view program) const { return cat(driver_, program.size(), "\n", program); }

  std::filesystem::path folder_;
  std::string driver_;
};

}  // namespace graft::gemm::opencl::detail
