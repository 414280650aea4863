// Takes a tile of queries through attention's products. Queries are the columns of every tile in scratch, so k and v
// are always the broadcast operand, which a contraction reads where it lies.
#include "kernels/attention.h"

#include <cmath>
#include <optional>
#include <utility>

#include "attention/score_tile.h"
#include "gemm/contraction.h"

namespace circlet::kernels {
namespace {

using Masking = Attention::Masking;

constexpr Index key_block = 128;  // this many rows of a tile stay in the first-level cache

bool selects(const Attention& shape) { return shape.masking != Masking::None && shape.masking != Masking::Adds; }

Index round_up(Index count, Index grain) { return (count + grain - 1) / grain * grain; }

// A head's rows are short and far apart, so the processor does not foresee them.
void fetch(const float* from, Index stride, Index rows, Index width) {
  for (Index row = 0; from != nullptr && row < rows; ++row) {
    for (Index i = 0; i < width; i += cache_line_floats) __builtin_prefetch(from + row * stride + i, 0, 2);
  }
  asm volatile("");  // or GCC takes this for a function without an effect
}

// Where each tile lies in scratch, in rows.
struct ScratchLayout {
  Index narrow = 0;  // q, the output's gradient or a result, in turn
  Index factors, scores, mask, gradient, rows;
  Index width, pitch;

  ScratchLayout(const Attention& shape, bool is_backward)
      : factors(std::max(shape.depth, shape.value_depth)),
        scores(factors + 1),
        mask(selects(shape) ? scores + shape.keys : scores),  // a mask that is added becomes the scores
        gradient(mask + shape.keys),
        rows(is_backward ? gradient + shape.keys : gradient),
        width(std::min(panel_columns, round_up(shape.queries, cache_line_floats))) {
    // An odd number of cache lines, so that a column meets every set of the cache.
    const auto pitch_for = [](Index columns) { return columns | cache_line_floats; };
    while (width > cache_line_floats && rows * pitch_for(width) > shape.scratch_goal) width -= cache_line_floats;
    pitch = pitch_for(width);
  }
};

class HeadTiles {
 public:
  // Without `out_gradient` it runs forward.
  HeadTiles(const Attention& shape, const AttentionInputs& head, const float* out_gradient, float* scratch)
      : shape_(shape),
        head_(head),
        out_gradient_(out_gradient),
        layout_(shape, out_gradient != nullptr),
        scratch_(scratch) {}

  Index width() const { return layout_.width; }

  // Moves to these queries, and computes their weights.
  void weigh(Range queries) {
    first_ = queries.begin;
    columns_ = {queries.size(), layout_.pitch};
    keys_ = {0, shape_.keys};
    if (out_gradient_ != nullptr) fetch_operands();
    load_columns(q(), shape_.q_stride, shape_.depth, shape_.scale, columns_, tile(layout_.narrow));
    if (shape_.masking != Masking::None) load_mask();
    float* const scores = by_key(layout_.scores);
    sum_over_depth(head_.k, shape_.k, shape_.depth, scores, shape_.masking == Masking::Adds);
    fill_masked(shape_.fill, scores);
    if (out_gradient_ != nullptr) fetch(out_gradient(), shape_.out_stride, columns_.count, shape_.value_depth);
    weigh_scores(scores, keys_.size(), columns_, tile(layout_.factors));
  }

  void write_output(float* out) const {
    sum_over_keys(head_.v, shape_.v, {0, shape_.value_depth}, by_key(layout_.scores));
    store_columns(tile(layout_.narrow), shape_.value_depth, tile(layout_.factors), columns_,
                  out + first_ * shape_.out_stride, shape_.out_stride);
  }

  void write_gradients(const AttentionGradients& gradients, Part part) const {
    float* const weights = by_key(layout_.scores);
    float* const gradient = by_key(layout_.gradient);
    load_columns(out_gradient(), shape_.out_stride, shape_.value_depth, 1, columns_, tile(layout_.narrow));
    if (first_ == 0) fetch(gradients.v.data, gradients.v.stride, shape_.keys, shape_.value_depth);
    sum_over_depth(head_.v, shape_.v, shape_.value_depth, gradient, false);
    differentiate_weights(weights, tile(layout_.factors), shape_.scale, keys_.size(), columns_, gradient);
    fill_masked(0, gradient);

    const bool adds = gradients.adds || first_ > 0;
    const Range depth = part.of(shape_.depth, cache_line_floats);
    const Range value_depth = part.of(shape_.value_depth, cache_line_floats);
    if (first_ == 0) fetch(gradients.k.data, gradients.k.stride, shape_.keys, shape_.depth);
    sum_over_queries(weights, out_gradient(), shape_.out_stride, value_depth, gradients.v, adds);
    sum_over_queries(gradient, q(), shape_.q_stride, depth, gradients.k, adds);
    if (gradients.q.data == nullptr || depth.size() == 0) return;
    float* const rows = gradients.q.data + first_ * gradients.q.stride + depth.begin;
    fetch(rows, gradients.q.stride, columns_.count, depth.size());
    sum_over_keys(head_.k, shape_.k, depth, gradient);
    store_columns(tile(layout_.narrow), depth.size(), nullptr, columns_, rows, gradients.q.stride);
  }

 private:
  float* tile(Index row) const { return scratch_ + row * layout_.pitch; }
  // From the first open key on.
  float* by_key(Index row) const { return tile(row + keys_.begin); }
  const float* q() const { return head_.q + first_ * shape_.q_stride; }
  const float* out_gradient() const { return out_gradient_ + first_ * shape_.out_stride; }

  // By the backward pass, q, k and v have left the cache.
  void fetch_operands() const {
    fetch(q(), shape_.q_stride, columns_.count, shape_.depth);
    if (first_ == 0 && shape_.k.depth == 1) fetch(head_.k, shape_.k.key, shape_.keys, shape_.depth);
    if (first_ == 0 && shape_.v.depth == 1) fetch(head_.v, shape_.v.key, shape_.keys, shape_.value_depth);
  }

  // Also leaves out the keys at either end that the mask closes for the whole tile.
  void load_mask() {
    float* const mask = tile(layout_.mask);
    load_columns(head_.mask + first_ * shape_.mask_stride, shape_.mask_stride, shape_.keys, 1, columns_, mask);
    keys_ = open_keys(shape_, mask, columns_, score_bound());
  }

  // NaN unless a weight of 0 makes a key's every term 0, which takes finite factors.
  float score_bound() {
    const auto size_of = [&](const float* from, Attention::Strides strides, Index depth) {
      return strides.depth == 1 ? largest_size(from, strides.key, shape_.keys, depth)
                                : largest_size(from, strides.depth, depth, shape_.keys);
    };
    if (!sizes_) sizes_ = {size_of(head_.k, shape_.k, shape_.depth), size_of(head_.v, shape_.v, shape_.value_depth)};
    float others = sizes_->second;
    if (out_gradient_ != nullptr) {
      others *= largest_size(out_gradient(), shape_.out_stride, columns_.count, shape_.value_depth) *
                static_cast<float>(2 * shape_.value_depth);
    }
    const float q_size = largest_size(tile(layout_.narrow), layout_.pitch, shape_.depth, columns_.count);
    return std::isfinite(others) ? q_size * sizes_->first * static_cast<float>(shape_.depth) : NAN;
  }

  void fill_masked(float fill, float* to) const {
    if (selects(shape_)) fill_closed(shape_.masking, by_key(layout_.mask), fill, keys_.size(), columns_, to);
  }

  // to[key, query] = sum of from[key, d] narrow[d, query]
  void sum_over_depth(const float* from, Attention::Strides strides, Index depth, float* to, bool adds) const {
    contract({.rows = single_axis({keys_.size(), strides.key, layout_.pitch}),
              .depth = single_axis({depth, strides.depth, layout_.pitch}),
              .columns = round_up(columns_.count, lanes_),
              .a = from + keys_.begin * strides.key,
              .b = tile(layout_.narrow),
              .c = to,
              .epilogue = {.addend = adds ? to : nullptr}});
  }

  // narrow[d, query] = sum of from[key, d] weights[key, query]
  void sum_over_keys(const float* from, Attention::Strides strides, Range depth, const float* weights) const {
    float* const to = tile(layout_.narrow);
    for (Index key = 0; key < keys_.size(); key += key_block) {
      contract({.rows = single_axis({depth.size(), strides.depth, layout_.pitch}),
                .depth = single_axis({std::min(key_block, keys_.size() - key), strides.key, layout_.pitch}),
                .columns = round_up(columns_.count, lanes_),
                .a = from + (keys_.begin + key) * strides.key + depth.begin * strides.depth,
                .b = weights + key * layout_.pitch,
                .c = to,
                .epilogue = {.addend = key > 0 ? to : nullptr}});
    }
  }

  // to[key, d] = sum of weights[key, query] from[query, d]
  void sum_over_queries(const float* weights, const float* from, Index stride, Range depth, AttentionGradients::Rows to,
                        bool adds) const {
    if (to.data == nullptr || depth.size() == 0) return;
    const auto row = [&](Index key) { return to.data + key * to.stride + depth.begin; };
    for (const Range closed : {Range{0, keys_.begin}, Range{keys_.end, shape_.keys}}) {
      for (Index key = closed.begin; !adds && key < closed.end; ++key) std::fill_n(row(key), depth.size(), 0.0F);
    }
    contract({.rows = single_axis({keys_.size(), layout_.pitch, to.stride}),
              .depth = single_axis({columns_.count, 1, stride}),
              .columns = depth.size(),
              .a = weights,
              .b = from + depth.begin,
              .c = row(keys_.begin),
              .epilogue = {.addend = adds ? row(keys_.begin) : nullptr}});
  }

  const Attention& shape_;
  const AttentionInputs& head_;
  const float* out_gradient_;
  ScratchLayout layout_;
  float* scratch_;
  Index lanes_ = vector_lanes();
  std::optional<std::pair<float, float>> sizes_;  // the largest in k and in v

  Index first_ = 0;  // query of the tile
  Columns columns_;
  Range keys_;
};

}  // namespace

Index attention_scratch(const Attention& shape) {
  const ScratchLayout layout(shape, false);
  return layout.rows * layout.pitch;
}

Index attention_gradient_scratch(const Attention& shape) {
  const ScratchLayout layout(shape, true);
  return layout.rows * layout.pitch;
}

void attention(const Attention& shape, const AttentionInputs& head, Range queries, float* out, float* scratch) {
  HeadTiles tiles(shape, head, nullptr, scratch);
  for (Index first = queries.begin; first < queries.end; first += tiles.width()) {
    tiles.weigh({first, std::min(queries.end, first + tiles.width())});
    tiles.write_output(out);
  }
}

void attention_gradient(const Attention& shape, const AttentionInputs& head, const float* out_gradient,
                        const AttentionGradients& gradients, float* scratch, Part part) {
  if (part.of(shape.depth, cache_line_floats).size() + part.of(shape.value_depth, cache_line_floats).size() == 0)
    return;
  HeadTiles tiles(shape, head, out_gradient, scratch);
  for (Index first = 0; first < shape.queries; first += tiles.width()) {
    tiles.weigh({first, std::min(shape.queries, first + tiles.width())});
    tiles.write_gradients(gradients, part);
  }
}

}  // namespace circlet::kernels
