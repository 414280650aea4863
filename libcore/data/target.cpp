#include "data/target.h"

#include <algorithm>
#include <limits>

#include "base/diagnostic.h"
#include "kernels/loss.h"

namespace circlet {
namespace {

void read_reals(const Target& target, Index first, std::span<float> out) {
  target.column.array.read(first, out);
  if (const auto& ignored = target.column.ignored) {
    std::ranges::replace_if(out, [&](float label) { return ignored->contain(label); }, kernels::ignored_target);
  }
  if (!target.qparams) return;
  for (float& code : out) code = target.qparams->real(static_cast<Index>(code));
}

struct RowPeak {
  Index label = 0;          // negative if it is ignored
  bool is_certain = false;  // the row is one-hot, or a lone 0 or 1
};

RowPeak peak_of_row(const Target& target, Index first) {
  const Index width = target.width;
  Index place = 0, nonzero = 0;
  float largest = -std::numeric_limits<float>::infinity();
  in_pieces<float>(width, [&](Index start, std::span<float> values) {
    read_reals(target, first + start, values);
    nonzero += std::ssize(values) - std::ranges::count(values, 0.0f);
    if (const auto peak = std::ranges::max_element(values); *peak > largest) {
      largest = *peak;
      place = start + (peak - values.begin());
    }
  });
  if (target.column.ignored && largest < 0) return {-1};
  if (width == 1) return {largest >= 0.5f ? 1 : 0, largest == 0 || largest == 1};
  return {place, nonzero == 1 && largest == 1};
}

// Calls visit(position, label).
template <class Visit>
void for_each_label(const Column& labels, Index sample, const Visit& visit) {
  in_pieces<std::int64_t>(labels.sample_elements, [&](Index start, std::span<std::int64_t> piece) {
    labels.read_whole(sample * labels.sample_elements + start, piece);
    for (Index i = 0; i < std::ssize(piece); ++i) visit(start + i, piece[i]);
  });
}

}  // namespace

void Target::check_values() const {
  column.check_values();
  if (!holds_probabilities || column.ignored) return;  // the others are then 0 and 1
  constexpr float rounding_error = 1e-4F;
  in_pieces<float>(column.samples * column.sample_elements, [&](Index start, std::span<float> values) {
    read_reals(*this, start, values);
    for (Index i = 0; i < std::ssize(values); ++i) {
      const float value = values[i];
      if (value >= -rounding_error && value <= 1 + rounding_error) continue;
      fail(Code::BadData,
           "{}: sample {}: expected targets from 0 to 1 for a cross-entropy, found {}{}; scale them to that range, or "
           "predict values with @loss mse and an output without SOFTMAX or LOGISTIC, as @new_head then makes it",
           column.array.name, (start + i) / column.sample_elements, value,
           qparams ? " once read as the output's codes" : "");
    }
  });
}

void Target::read(Index sample, std::span<float> out) const {
  if (!column.range) return read_reals(*this, sample * column.sample_elements, out);
  std::ranges::fill(out, 0.0f);
  for_each_label(column, sample, [&](Index position, Index label) {
    if (label >= 0) out[position * width + label] = 1;
    if (label < 0) std::ranges::fill(out.subspan(position * width, width), kernels::ignored_target);
  });
}

double Target::ignored_share(Index sample, const ColumnTransform& transform,
                             const EpochAugmentation& augmentation) const {
  if (!column.ignored) return 0;
  const Index size = column.sample_elements;
  Index count = 0;
  const auto add = [&](std::span<const float> labels) { count += std::ranges::count(labels, kernels::ignored_target); };
  const Index pixels = transform.image ? transform.image->height * transform.image->width : 0;
  if (augmentation.kinds.shift && pixels > 0 && size % pixels == 0) {
    std::vector<float> labels(size);
    read_reals(*this, sample * size, labels);
    ColumnTransform of_labels = transform;
    of_labels.image->channels = size / pixels;
    of_labels.apply(labels, sample, augmentation);
    add(labels);
  } else {
    in_pieces<float, 16384>(size, [&](Index start, std::span<float> labels) {
      read_reals(*this, sample * size + start, labels);
      add(labels);
    });
  }
  return static_cast<double>(count) / static_cast<double>(size);
}

void Target::count_labels(Index sample, std::span<Index> counts) const {
  const auto add = [&](Index /*position*/, Index label) {
    if (label >= 0) ++counts[label];
  };
  if (column.range) return for_each_label(column, sample, add);
  for (Index row = 0; row < column.sample_elements; row += width) {
    add(row, peak_of_row(*this, sample * column.sample_elements + row).label);
  }
}

Index Target::class_of(Index sample) const {
  std::int64_t label = classes();
  if (column.range && column.sample_elements == 1) {
    column.read_whole(sample, std::span(&label, 1));
  } else if (!column.range && column.sample_elements == width) {
    if (const RowPeak peak = peak_of_row(*this, sample * width); peak.is_certain) label = peak.label;
  }
  return label >= 0 ? label : classes();
}

}  // namespace circlet
