#pragma once

#include <array>
#include <graft/gemm/opencl/detail/layout.hpp>
#include <graft/gemm/opencl/detail/pack_source.hpp>
#include <graft/gemm/opencl/detail/queue.hpp>
#include <graft/gemm/opencl/detail/selector.hpp>
#include <optional>

namespace graft::gemm::opencl::detail {

inline Recipe pack_recipe(Index element_size, Index line_width) {
  const char* bits = element_size == 4 ? "uint" : element_size == 2 ? "ushort" : "uchar";
  return {"pack", &pack_source, cat(" -DBITS=", bits, " -DWIDTH=", line_width)};
}

/// What to pack, and how.
struct Packing {
  /// A, or a transposed B.
  View source;
  Index element_size;
  Blocking blocking;
  bool as_image = false;
  /// The scratch buffer to use. Without one, the result has memory of its own.
  std::optional<std::size_t> scratch{};
};

inline void launch_packing(Queue& queue, const Packing& packing, const cl::Buffer& packed, const Walk& walk) {
  const View& source = packing.source;
  const Blocking& blocking = packing.blocking;
  // A CPU's work-item takes a long run where that is contiguous, and else as many as its prefetcher follows.
  const Index columns_in_run = source.column_stride == 1 ? 1024 : 32;
  const Index run = queue.capabilities().is_cpu ? divide_up(columns_in_run, blocking.depth) : 1;
  const Index panels = blocking.packed_rows(source.rows) * blocking.group;
  const auto narrow = [](Index value) { return static_cast<cl_int>(value); };
  queue.launch(pack_recipe(packing.element_size, blocking.line_width()),
               {panels, divide_up(source.columns, blocking.depth * run), source.batch}, 1, source.buffer,
               walk_in_place(blocking, source).indices(), packed, walk.indices(), narrow(source.rows),
               narrow(source.columns), narrow(blocking.tile), narrow(blocking.depth),
               cl_int{blocking.lines_along_depth}, narrow(panels), narrow(run));
}

/// An image with a row for each packed row: over the buffer where the device can, or else a copy of it.
inline cl::Memory image_of(const Queue& queue, const Packing& packing, const cl::Buffer& packed,
                           Index row_pitch) {
  const bool shares_buffer = queue.capabilities().image_pitch_alignment != 0;
  const View& source = packing.source;
  const cl_image_format format{CL_RGBA,
                               packing.element_size == 4 ? cl_uint{CL_FLOAT} : cl_uint{CL_HALF_FLOAT}};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE2D;
  shape.image_width = packing.blocking.packed_row_length(source.columns) / elements_per_pixel;
  shape.image_height = packing.blocking.packed_rows(source.rows) * source.batch;
  if (shares_buffer) {
    shape.image_row_pitch = row_pitch * packing.element_size;
    shape.buffer = packed();
  }
  cl::Image2D image;
  must("create an image", [&] {
    cl_int status = CL_SUCCESS;  // the bindings make an image over a buffer only for OpenCL 2
    image =
        cl::Image2D(clCreateImage(queue.context()(), CL_MEM_READ_ONLY, &format, &shape, nullptr, &status));
    return status;
  });
  if (!shares_buffer) {
    queue.in_order("copy a buffer to an image", [&] {
      return queue.handle().enqueueCopyBufferToImage(packed, image, 0, {0, 0, 0},
                                                     {shape.image_width, shape.image_height, 1});
    });
  }
  return image;
}

inline Input pack(Queue& queue, const Packing& packing) {
  const View& source = packing.source;
  const Blocking& blocking = packing.blocking;
  const Index alignment =
      packing.as_image ? queue.capabilities().image_pitch_alignment * elements_per_pixel : 0;
  const Index row_pitch = round_up(blocking.packed_row_length(source.columns), std::max<Index>(alignment, 1));
  const Index bytes =
      size_in_bytes({source.batch, blocking.packed_rows(source.rows), row_pitch, packing.element_size});

  const cl::Buffer packed = packing.scratch ? queue.scratch(*packing.scratch, bytes) : queue.allocate(bytes);
  Input input{packed, blocking, packed_walk(blocking, source, row_pitch), true};
  if (is_empty(source)) return input;
  launch_packing(queue, packing, packed, input.walk);
  if (packing.as_image) input.memory = image_of(queue, packing, packed, row_pitch);
  return input;
}

}  // namespace graft::gemm::opencl::detail
