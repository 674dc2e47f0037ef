#pragma once

// The Khronos C++ bindings, however the user has configured them, with their failures as graft's errors.

#include <graft/core/error.hpp>
#include <string>

#pragma push_macro("CL_HPP_TARGET_OPENCL_VERSION")
#pragma push_macro("CL_HPP_MINIMUM_OPENCL_VERSION")
#ifndef CL_HPP_TARGET_OPENCL_VERSION
#define CL_HPP_TARGET_OPENCL_VERSION 120  // NOLINT(readability-identifier-naming)
#endif
#ifndef CL_HPP_MINIMUM_OPENCL_VERSION
#define CL_HPP_MINIMUM_OPENCL_VERSION 120  // NOLINT(readability-identifier-naming)
#endif
#include <CL/opencl.hpp>
#pragma pop_macro("CL_HPP_MINIMUM_OPENCL_VERSION")
#pragma pop_macro("CL_HPP_TARGET_OPENCL_VERSION")

namespace graft::gemm::opencl::detail {

using graft::detail::cat;
using graft::detail::fail;
using graft::detail::quote;

inline std::string describe_status(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE: return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE: return "the device has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "the device is out of memory";
    case CL_OUT_OF_RESOURCES: return "the device is out of resources";
    case CL_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    case CL_INVALID_COMMAND_QUEUE:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
      return "the device was lost, or an earlier command failed";
    case CL_INVALID_BUFFER_SIZE: return "the device has no buffers of that size";
    case CL_INVALID_BUILD_OPTIONS: return "the build options are invalid";
    default: return cat("OpenCL error ", status);
  }
}

/// What `call` returns, or what it throws where the user has turned the bindings' exceptions on.
template <class Call>
cl_int status_of(const Call& call) {
#ifdef CL_HPP_ENABLE_EXCEPTIONS
  try {
    return call();
  } catch (const cl::Error& error) {
    return error.err();
  }
#else
  return call();
#endif
}

/// Makes a call that returns a status. `action` follows "cannot" in the error.
template <class Call>
void must(const char* action, const Call& call) {
  const cl_int status = status_of(call);
  if (status != CL_SUCCESS) fail("cannot ", action, ": ", describe_status(status));
}

/// Calls a constructor whose last parameter takes its status.
template <class Object, class... Arguments>
Object create(const char* action, const Arguments&... arguments) {
  Object object;
  must(action, [&] {
    cl_int status = CL_SUCCESS;
    object = Object(arguments..., &status);
    return status;
  });
  return object;
}

template <class Value, class Object>
Value info(const Object& object, cl_uint name) {
  Value value{};
  must("query an OpenCL object", [&] { return object.getInfo(name, &value); });
  return value;
}

}  // namespace graft::gemm::opencl::detail
