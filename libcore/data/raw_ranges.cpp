#include "data/raw_ranges.h"

#include <cmath>
#include <limits>

namespace circlet {
namespace {

// By how many of its widths `found` sticks out of `usual`.
double excess_over(ValueRange found, ValueRange usual) {
  const double excess = std::max({usual.low - found.low, found.high - usual.high, 0.0});
  return excess / std::max(usual.width(), std::numeric_limits<double>::min());
}

double distance_between(ValueRange a, ValueRange b) { return std::abs(a.low - b.low) + std::abs(a.high - b.high); }

enum class Likeness { Raw, Either, Preprocessed };

// New data may leave the old range, and a few samples fill only a part of it. So a channel counts as preprocessed only
// if it fits that range, and either leaves the raw one or has many values in a mere corner of it.
Likeness likeness_of(ValueRange found, Index values, ValueRange raw, Rescale map) {
  constexpr double loose_fit = 0.5, clear_excess = 0.15, corner = 1.0 / 8;
  constexpr Index many_values = 8;
  const ValueRange done = raw.after(map);
  if (raw.width() == 0) return Likeness::Either;
  if (excess_over(found, done) > loose_fit) return Likeness::Raw;
  if (distance_between(found, done) >= distance_between(found, raw)) return Likeness::Either;
  const bool leaves_raw = excess_over(found, raw) > std::max(clear_excess, 2 * excess_over(found, done));
  const bool is_in_corner =
      done.width() < corner * raw.width() && values >= many_values && found.width() > corner * done.width();
  return leaves_raw || is_in_corner ? Likeness::Preprocessed : Likeness::Either;
}

// A sensor at rest stays in a corner of its range, and an anomaly leaves it. So a log has to lie wholly outside the raw
// range, or else span just what preprocessing gives, which an anomaly may do as well.
bool is_beyond_doubt(ValueRange found, ValueRange raw, Rescale map, const SignalSettings& signals) {
  if (!signals.window && !signals.reconstructs) return true;
  const ValueRange done = raw.after(map);
  if (found.width() < done.width() / 8) return false;
  if (found.high < raw.low || found.low > raw.high) return true;
  return distance_between(found, done) < done.width() * (signals.reconstructs ? 0.001 : 0.1);
}

}  // namespace

std::vector<ValueRange> measure_raw_ranges(const Column& column, ChannelAxis axis) {
  constexpr Index most_values = Index{1} << 22, most_samples = Index{1} << 13;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Index size = column.sample_elements;
  const Index samples = std::min(column.samples, std::clamp<Index>(most_values / (size + 1), 1, most_samples));
  std::vector<ValueRange> ranges(axis.channels, {infinity, -infinity});
  for (Index i = 0; i < samples; ++i) {
    in_pieces<float>(size, [&](Index start, std::span<float> values) {
      column.array.read(i * column.samples / samples * size + start, values);
      for (Index at = start; const float value : values) {
        ValueRange& range = ranges[axis.channels == 1 ? 0 : at++ / axis.stride % axis.channels];
        if (std::isfinite(value)) range = {std::min<double>(range.low, value), std::max<double>(range.high, value)};
      }
    });
  }
  if (std::ranges::any_of(ranges, [](ValueRange range) { return range.low > range.high; })) return {};
  return ranges;
}

ValueRange range_over_all(const std::vector<ValueRange>& ranges) {
  ValueRange all = ranges.empty() ? ValueRange{} : ranges[0];
  for (const ValueRange& range : ranges) all = {std::min(all.low, range.low), std::max(all.high, range.high)};
  return all;
}

void refuse_if_preprocessed(const Column& column, ChannelAxis axis, const DataRecord& record) {
  const DataRecord::Arrays& stored = record.arrays;
  const std::vector<ValueRange>& raw = stored.raw_ranges;
  if (raw.size() == 1) axis = {};
  if (!is_float(column.array.type) || std::ssize(raw) != axis.channels) return;
  const std::vector<ValueRange> found = measure_raw_ranges(column, axis);
  Index like_raw = 0, like_preprocessed = 0, in_doubt = 0;
  for (std::size_t channel = 0; channel < found.size(); ++channel) {
    const Likeness likeness = likeness_of(found[channel], column.samples * column.sample_elements / axis.channels,
                                          raw[channel], of_channel(stored.scaling, channel));
    const bool counts =
        likeness == Likeness::Preprocessed &&
        is_beyond_doubt(found[channel], raw[channel], of_channel(stored.scaling, channel), record.signals);
    like_raw += likeness == Likeness::Raw ? 1 : 0;
    like_preprocessed += counts ? 1 : 0;
    in_doubt += likeness == Likeness::Preprocessed && !counts ? 1 : 0;
  }
  // An outlier puts the odd channel outside either range.
  if (like_preprocessed <= 4 * like_raw + in_doubt) return;
  const ValueRange now = range_over_all(found), then = range_over_all(raw);
  fail(
      Code::BadData,
      "{}: the values look preprocessed already: they run from {:.4g} to {:.4g}, and the model remembers preprocessing "
      "for raw values from {:.4g} to {:.4g}. Give the raw data, or pass @rescale 1 to take these values as they are",
      column.array.name, now.low, now.high, then.low, then.high);
}

}  // namespace circlet
