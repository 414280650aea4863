// Runs a chain of elementwise steps a block at a time, so that what lies between the steps never leaves the first
// cache.
#include <array>

#include "backends/cpu/kernels.h"

namespace circlet::cpu {
namespace {

// Of all the values between steps together: half of the smallest first-level cache.
constexpr Index chain_floats = 4096;

class ChainKernel {
 public:
  ChainKernel(const prim::Chain& chain, Site site) : chain_(&chain), count_(site.node.count()) {
    for (int position = 0; position < std::ssize(site.node.inputs); ++position) {
      const Node& input = site.input(position);
      if (input.per_sample()) {
        operands_.push_back({Operand::Whole, position});
      } else {
        operands_.push_back({input.count() == 1 ? Operand::Scalar : Operand::Row, position});
        width_ = std::max(width_, input.count());
      }
    }
    block_ = chain_floats / assign_slots() / kernels::cache_line_floats * kernels::cache_line_floats;
  }

  void operator()(const Call& call) const {
    alignas(64) std::array<float, chain_floats> slots;
    kernels::Loop loop;
    // Without a row among the inputs, all the elements are one row.
    const Index total = call.samples * count_;
    const bool has_rows = width_ > 1;
    const kernels::Range rows = has_rows ? call.part.of(total / width_) : kernels::Range{0, 1};
    const kernels::Range columns =
        has_rows ? kernels::Range{0, width_} : call.part.of(total, kernels::cache_line_floats);
    const Index together = std::max<Index>(1, block_ / width_);
    for (Index row = rows.begin; row < rows.end; row += together) {
      for (Index column = columns.begin; column < columns.end; column += block_) {
        const Block block{row * width_ + column, column, std::min(together, rows.end - row),
                          std::min(block_, columns.end - column)};
        run(call, block, slots.data(), loop);
      }
    }
  }

 private:
  struct Operand {
    enum Kind { Whole, Row, Scalar, Slot } kind;
    int index;  // of the input or the slot
  };

  // Adjacent elements: whole rows, or a part of one.
  struct Block {
    Index first, column, rows, columns;
  };

  // A step's result takes the first slot that no later step reads. Returns the number of slots.
  Index assign_slots() {
    std::vector<std::size_t> last_read(operands_.size() + chain_->steps.size());
    for (std::size_t step = 0; step < chain_->steps.size(); ++step) {
      for (const int operand : chain_->steps[step].operands) last_read[operand] = step;
    }
    std::vector<std::size_t> free_from;
    for (std::size_t step = 0; step + 1 < chain_->steps.size(); ++step) {
      auto slot = std::ranges::find_if(free_from, [&](std::size_t from) { return from <= step; });
      if (slot == free_from.end()) slot = free_from.insert(slot, 0);
      *slot = last_read[operands_.size()];
      operands_.push_back({Operand::Slot, static_cast<int>(slot - free_from.begin())});
    }
    return std::max<Index>(1, std::ssize(free_from));
  }

  void run(const Call& call, const Block& block, float* slots, kernels::Loop& loop) const {
    const auto address = [&](const Operand& operand) -> const float* {
      switch (operand.kind) {
        case Operand::Whole: return call.in(operand.index) + block.first;
        case Operand::Row: return call.in(operand.index) + block.column;
        case Operand::Scalar: return call.in(operand.index);
        default: return slots + operand.index * block_;
      }
    };
    const Index size = block.rows * block.columns;
    std::size_t result = call.inputs.size();
    for (const prim::Chain::Step& step : chain_->steps) {
      const Operand& a = operands_[step.operands[0]];
      const Operand& b = operands_[step.operands[1]];
      float* out = result < operands_.size() ? slots + operands_[result++].index * block_ : call.out() + block.first;
      if (step.kind == prim::Chain::Kind::Unary) {
        kernels::unary(step.unary, size, address(a), out);
      } else if (step.kind == prim::Chain::Kind::UnaryGradient) {
        kernels::unary_gradient(step.unary, size, address(b), address(a), out);
      } else {
        const auto along = [](const Operand& operand) -> Index { return operand.kind == Operand::Scalar ? 0 : 1; };
        const auto down = [&](const Operand& operand) {
          return operand.kind == Operand::Row ? 0 : along(operand) * block.columns;
        };
        loop.rank = 0;
        loop.append({block.rows, {block.columns, down(a), down(b)}});
        loop.append({block.columns, {1, along(a), along(b)}});
        kernels::binary(step.binary, loop, out, address(a), address(b), step.clamp);
      }
    }
  }

  const prim::Chain* chain_;
  Index count_;
  Index width_ = 1;  // of the inputs that are one row
  Index block_ = 0;
  std::vector<Operand> operands_;  // the inputs, and the results of all steps but the last
};

}  // namespace

Kernel kernel_for(const prim::Chain& chain, Site site) { return ChainKernel(chain, site); }

}  // namespace circlet::cpu
