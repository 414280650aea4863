#include "data/input_scaling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/in_blocks.h"
#include "data/files/port_files.h"
#include "data/images/image_layout.h"
#include "data/sample_shapes.h"

namespace circlet {
namespace {

constexpr std::size_t most_tabulated_channels = 4;

// In double, so that a scale of 1/255 gives what dividing by 255 does.
template <class MapAt>
void rescale_values(std::span<float> values, MapAt map_at) {
  in_blocks(std::ssize(values), [&](Index i) { values[i] = static_cast<float>(map_at(i)(values[i])); });
}

ByteValues tabulate_bytes(Rescale map) {
  ByteValues table;
  std::iota(table.values.begin(), table.values.end(), static_cast<float>(ByteValues::least));
  rescale_values(table.values, [map](std::size_t) { return map; });
  return table;
}

}  // namespace

Scaling as_scaling(const Preprocessing& preprocessing) {
  if (preprocessing.empty()) return {};
  const auto [scale, offset] = preprocessing.rescale.value_or(Rescale{});
  Scaling scaling(std::max<std::size_t>({1, preprocessing.mean.size(), preprocessing.deviation.size()}));
  for (std::size_t channel = 0; channel < scaling.size(); ++channel) {
    const double mean = preprocessing.mean.empty() ? 0 : preprocessing.mean[channel % preprocessing.mean.size()];
    const double deviation =
        preprocessing.deviation.empty() ? 1 : preprocessing.deviation[channel % preprocessing.deviation.size()];
    scaling[channel] = {scale / deviation, (offset - mean) / deviation};
  }
  return scaling;
}

Preprocessing as_preprocessing(const Scaling& scaling) {
  if (scaling.size() == 1) return {.rescale = scaling[0]};
  Preprocessing preprocessing;
  for (const Rescale& back : inverse_of(scaling)) {
    preprocessing.mean.push_back(back.offset);
    preprocessing.deviation.push_back(back.scale);
  }
  return preprocessing;
}

bool needs_doubles(const Scaling& scaling) {
  constexpr double far_offset = 256;
  return std::ranges::any_of(scaling, [](Rescale map) { return std::abs(map.offset) > far_offset; });
}

bool needs_doubles(const DataRequest& request, const StoredMetadata& stored) {
  return request.standardizes || (stored.record.arrays.raw_type != to_string(TensorType::Float32) &&
                                  needs_doubles(stored.record.arrays.scaling));
}

ChannelAxis channel_axis_of(const Port& port, Index samples_per_run, std::size_t values) {
  const Shape sample = sample_shape(port.shape, samples_per_run);
  if (values > 1 && static_cast<Index>(values) == element_count(sample)) return {element_count(sample)};
  const auto image = sample.size() == 3 && sample[0] == 1 ? std::nullopt : image_layout(sample);
  if (!image) return {sample.empty() ? 1 : sample.back()};
  return {image->channels, image->channels_first ? image->height * image->width : 1};
}

InputScaling::InputScaling(const Preprocessing& preprocessing, const Port& port, Index samples_per_run)
    : channels_(as_scaling(preprocessing)), reads_doubles_(needs_doubles(channels_)) {
  const ChannelAxis axis = channel_axis_of(port, samples_per_run, channels_.size());
  const auto check_count = [&](const std::vector<double>& values, const char* key) {
    if (values.size() <= 1 || std::ssize(values) == axis.channels) return;
    fail(Code::BadData, "{}: expected one value{} for input {}, found {}", Message::naming(key),
         axis.channels > 1 ? fmt::format(", or one for each of {} channels,", axis.channels) : "", describe_port(port),
         values.size());
  };
  check_count(preprocessing.deviation, "std");
  check_count(preprocessing.mean, "mean");
  channel_stride_ = axis.stride;
  const std::size_t count = channels_.size();
  if (count == 0) byte_values_.push_back(tabulate_bytes({}));
  for (std::size_t i = 0; count <= most_tabulated_channels && i < count; ++i) {
    byte_values_.push_back(tabulate_bytes(channels_[i]));
  }
  if (count <= 1 || channel_stride_ > 1) return;
  for (std::size_t i = 0; i < (count < vector_block ? count * vector_block : count); ++i) {
    scales_.push_back(channels_[i % count].scale);
    offsets_.push_back(channels_[i % count].offset);
  }
}

void InputScaling::apply(std::span<float> sample) const {
  if (channels_.empty()) return;
  const std::size_t stride = channels_.size() == 1 ? sample.size() : channel_stride_;
  const std::size_t length = scales_.empty() ? stride : scales_.size();
  for (std::size_t start = 0, piece = 0; start < sample.size(); start += length, ++piece) {
    const std::span<float> values = sample.subspan(start, std::min(length, sample.size() - start));
    if (scales_.empty()) {
      rescale_values(values, [map = channels_[piece % channels_.size()]](std::size_t) { return map; });
    } else {
      rescale_values(values, [&](std::size_t i) { return Rescale{scales_[i], offsets_[i]}; });
    }
  }
}

void InputScaling::read_in_doubles(const Array& array, Index first, std::span<float> sample) const {
  in_pieces<double>(std::ssize(sample), [&](Index start, std::span<double> values) {
    array.read(first + start, values);
    for (Index at = start; const double value : values) {
      sample[at] = static_cast<float>(of_channel(channels_, at / channel_stride_)(value));
      ++at;
    }
  });
}

std::span<const ByteValues> InputScaling::byte_values(const ImageLayout& layout) const {
  const Index stride = layout.channels_first ? layout.height * layout.width : 1;
  const bool fits = channels_.size() <= 1 || (std::ssize(channels_) == layout.channels && channel_stride_ == stride);
  return fits ? std::span(byte_values_) : std::span<const ByteValues>{};
}

}  // namespace circlet
