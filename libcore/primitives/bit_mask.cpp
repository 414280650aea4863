#include "primitives/bit_mask.h"

#include "graph/primitive.h"
#include "kernels/bit_mask.h"

namespace circlet {
namespace {

using kernels::mask_word_bits;

class PackMask : public Primitive {
 public:
  PackMask(Index count, kernels::Clamp open) : Primitive({.name = "pack mask"}), count_(count), open_(open) {}

  void run(const Call& call) const override {
    const auto [begin, end] = call.part.of(count_, mask_word_bits);
    for (Index sample = 0; sample < call.samples; ++sample) {
      kernels::pack_mask(open_, end - begin, call.in(0, sample) + begin,
                         call.out<std::uint32_t>(sample) + begin / mask_word_bits);
    }
  }

 private:
  Index count_;
  kernels::Clamp open_;
};

class ApplyMask : public Primitive {
 public:
  explicit ApplyMask(Index count) : Primitive({.name = "apply mask", .overwrites = {0}}), count_(count) {}

  void run(const Call& call) const override {
    const auto [begin, end] = call.part.of(count_, mask_word_bits);
    for (Index sample = 0; sample < call.samples; ++sample) {
      kernels::apply_mask(end - begin, call.in<std::uint32_t>(1, sample) + begin / mask_word_bits,
                          call.in(0, sample) + begin, call.out(sample) + begin);
    }
  }

 private:
  Index count_;
};

}  // namespace

Value pack_mask(Value y, kernels::Clamp open) {
  const Index words = (y.count() + mask_word_bits - 1) / mask_word_bits;
  return y.graph->add({std::make_shared<PackMask>(y.count(), open), {y.id}, {words}});
}

Value apply_mask(Value gradient, Value mask) {
  return gradient.graph->add({std::make_shared<ApplyMask>(gradient.count()), {gradient.id, mask.id}, gradient.shape()});
}

}  // namespace circlet
