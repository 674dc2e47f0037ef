#pragma once

// Quantising and dequantising, and the elementwise calls between the two.

#include <graft/eval/dynamic_quantization.hpp>
#include <graft/runtime/detail/routines/elementwise.hpp>

namespace graft::detail::fast {

inline void quantize(const ByteKernels& kernels, const Levels& levels, const float* from, std::uint8_t* to,
                     Index count) {
  kernels.quantize({count, from, to, levels.scale, levels.steps(), levels.zero_point});
}

/// Only a block at a time is ever held in floats. A block is whole rows or part of one, so each operand's
/// share of it is contiguous.
class QuantizedChain {
 public:
  QuantizedChain(const QuantizedElementwise& op, const Request& request)
      : op_(&op),
        machine_(&request.machine),
        walk_(broadcasting_walk(request)),
        widens_(request[0].size() != request.result().size()),
        tasks_(request.machine.tasks_for(times(request.result().size(), std::ssize(op.stages) + 1) / 2,
                                         request.result().size())) {}

  Index scratch_bytes() const { return tasks_ * 2 * block_size * float_size; }
  bool widens() const { return widens_; }

  void operator()(const Frame& frame) const {
    const Index height = std::max<Index>(1, block_size / walk_.columns());
    split_walk(frame, walk_, tasks_, height, [&](Index plane, Range rows, Range columns, Index task) {
      for (Index column = columns.begin; column < columns.end; column += block_size)
        run_block(frame, {plane, rows, columns.piece(column, block_size)},
                  frame.scratch_floats(task * 2 * block_size));
    });
  }

 private:
  static constexpr Index block_size = Chain::cached_floats;

  struct Block {
    Index plane;
    Range rows, columns;
  };

  Index offset(std::size_t array, const Block& block) const {
    return walk_.offset(array, block.plane, block.rows.begin, block.columns.begin);
  }
  Index width(std::size_t array, const Block& block) const {
    return walk_.column_stride(array) == 0 ? 1 : block.columns.size();
  }

  /// An operand's share of the block, which is put in `room` unless it is floats already.
  const float* read(const Frame& frame, std::size_t operand, const Block& block, float* room) const {
    const Levels& levels = op_->sources[operand];
    if (levels.is_real()) return frame.operand(operand) + offset(operand, block);
    machine_->byte_kernels.dequantize(
        {width(operand, block) * (walk_.row_stride(operand) == 0 ? 1 : block.rows.size()),
         frame.operand<std::uint8_t>(operand) + offset(operand, block), room, levels.scale, levels.zero_point,
         levels.type == ElementType::i8});
    return room;
  }

  void run_block(const Frame& frame, const Block& block, float* scratch) const {
    const Index columns = block.columns.size(), count = block.rows.size() * columns;
    const Index start = offset(op_->sources.size(), block);
    float* to = op_->target.is_real() ? frame.result() + start : scratch;
    const float* from = widens_ ? to : read(frame, 0, block, to);
    const auto apply = [&](const Stage& stage) {
      StageJob job{&stage, block.rows.size(), columns, std::exchange(from, to), to, columns, nullptr, 0,
                   false};
      if (stage.is_binary()) {
        job.other = read(frame, stage.operand, block, scratch + block_size);
        job.other_stride = walk_.row_stride(stage.operand) == 0 ? 0 : width(stage.operand, block);
        job.other_is_column = walk_.column_stride(stage.operand) == 0;
      }
      machine_->kernels.stages[static_cast<std::size_t>(stage.operation)](job);
    };
    if (widens_) {
      std::fill_n(to, count, -0.0F);
      apply({.operation = Operation::add, .operand = 0});
    }
    for (const Stage& stage : op_->stages) apply(stage);
    if (!op_->target.is_real())
      quantize(machine_->byte_kernels, op_->target, from, frame.result<std::uint8_t>() + start, count);
  }

  const QuantizedElementwise* op_;
  const Machine* machine_;
  Walk walk_;
  bool widens_;
  Index tasks_;
};

inline MaybeRoutine prepare(const QuantizedElementwise& op, const Request& request) {
  const QuantizedChain chain(op, request);
  Routine routine{request.machine.kernel_name("elementwise 8-bit"), chain, chain.scratch_bytes()};
  if (!chain.widens()) routine.may_overwrite = 0;
  return routine;
}

inline MaybeRoutine prepare(const op::DynamicQuantizeLinear&, const Request& request) {
  if (!request[0].is_f32()) return {};
  const Index size = request[0].size(), tasks = request.machine.tasks_for(times(size, 1) / 2, size);
  const auto run = [size, tasks, &kernels = request.machine.byte_kernels](const Frame& frame) {
    auto* ranges = reinterpret_cast<Bounds*>(frame.scratch);
    std::fill_n(ranges, tasks, Bounds{0, 0});
    frame.split(size, tasks, [&](Range share, Index task) {
      kernels.find_range({share.size(), frame.operand(0) + share.begin, ranges + task});
    });
    for (Index task = 1; task < tasks; ++task) ranges->widen(ranges[task]);
    const auto [scale, zero_point] = levels_spanning(ranges->low, ranges->high);
    const Levels levels{ElementType::u8, scale, zero_point};
    *frame.result(1) = scale;
    *frame.result<std::uint8_t>(2) = zero_point;
    frame.split(size, tasks, [&](Range share, Index) {
      quantize(kernels, levels, frame.operand(0) + share.begin, frame.result<std::uint8_t>() + share.begin,
               share.size());
    });
  };
  return Routine{request.machine.kernel_name("quantize 8-bit"), run, tasks * Index{sizeof(Bounds)}};
}

}  // namespace graft::detail::fast
