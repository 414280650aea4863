// Image resizing, as gathers along the width and then the height.
#include <algorithm>
#include <cmath>

#include "ops/layout.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/gather.h"
#include "primitives/tabulate.h"

namespace circlet {
namespace {

// Where the output's pixels lie in the input, along one axis. All of it is float32, as in TFLite: rounding decides
// which pixel is taken.
class Sampling {
 public:
  Sampling(const Options& options, Index from, Index to)
      : aligns_corners_(options.flag("align_corners")),
        half_(options.flag("half_pixel_centers") ? 0.5F : 0.0F),
        last_(from - 1) {
    const Index ends = aligns_corners_ && to > 1 ? 1 : 0;
    scale_ = static_cast<float>(from - ends) / static_cast<float>(to - ends);
  }

  Index nearest(Index i) const { return pixel(aligns_corners_ ? std::round(scaled(i)) : std::floor(scaled(i))); }
  Index lower(Index i) const { return pixel(std::floor(scaled(i) - half_)); }
  Index upper(Index i) const { return pixel(std::ceil(scaled(i) - half_)); }
  float upper_weight(Index i) const { return scaled(i) - half_ - static_cast<float>(lower(i)); }

 private:
  float scaled(Index i) const { return (static_cast<float>(i) + half_) * scale_; }
  Index pixel(float position) const { return std::clamp<Index>(static_cast<Index>(position), 0, last_); }

  bool aligns_corners_;
  float half_;
  Index last_;
  float scale_ = 1;
};

void configure_resize(Op& op) {
  const Operand x = op.input(0);
  require_same_type(op.output(), x);
  require_rank(x, 4);
  require_index_vector(op, 1, 2);
  require(x.shape[1] > 0 && x.shape[2] > 0, Code::ShapeMismatch, "the image is {} by {}; expected 1 by 1 or more",
          x.shape[1], x.shape[2]);
  const Shape size = op.constant(1);
  require(size[0] > 0 && size[1] > 0, Code::BadOption, "the new size is {} by {}; expected 1 by 1 or more", size[0],
          size[1]);
  op.set_shape({x.shape[0], size[0], size[1], x.shape[3]});
}

void configure_bilinear(Op& op) {
  require_real(op.input(0));
  require(!op.options().flag("align_corners") || !op.options().flag("half_pixel_centers"), Code::BadOption,
          "align_corners and half_pixel_centers are both set; expected one at most");
  configure_resize(op);
}

void lower_nearest(Lowering& op) {
  Value x = op.value(0);
  for (const int axis : {2, 1}) {
    const Index size = op.output_shape()[axis];
    const Sampling at(op.options(), x.shape()[axis], size);
    x = gather(x, tabulate_integers(op.graph(), size, std::bind_front(&Sampling::nearest, at)), axis);
  }
  op.set(x);
}

void lower_bilinear(Lowering& op) {
  Value x = op.value(0);
  for (const int axis : {2, 1}) {
    const Index size = op.output_shape()[axis];
    if (size == x.shape()[axis]) continue;
    const Sampling at(op.options(), x.shape()[axis], size);
    const Value lower = gather(x, tabulate_integers(op.graph(), size, std::bind_front(&Sampling::lower, at)), axis);
    const Value upper = gather(x, tabulate_integers(op.graph(), size, std::bind_front(&Sampling::upper, at)), axis);
    const Value weights = tabulate_reals(op.graph(), size, std::bind_front(&Sampling::upper_weight, at));
    x = lower + (upper - lower) * along_axis(weights, axis, 4);
  }
  op.set(x);
}

}  // namespace

Family resize_operators() {
  return {
      {.type = "RESIZE_BILINEAR",
       .inputs = 2,
       .configure = configure_bilinear,
       .lower = lower_bilinear,
       .quantization = {.tie = Tie{.interpolates = true}, .int8 = IntegerKernel{.version = 2}}},
      {.type = "RESIZE_NEAREST_NEIGHBOR",
       .inputs = 2,
       .configure = configure_resize,
       .lower = lower_nearest,
       .quantization = {.tie = Tie{},
                        .int8 = IntegerKernel{.version = 2},
                        .int16 = IntegerKernel{.version = 4, .release = "2.4.0"}}},
  };
}

}  // namespace circlet
