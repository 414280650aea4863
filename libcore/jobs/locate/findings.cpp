#include "jobs/locate/findings.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "compile/keypoints.h"
#include "compile/probabilities.h"
#include "compile/scored_outputs.h"
#include "data/sample_shapes.h"
#include "edit/data_metadata.h"
#include "io/spool.h"
#include "jobs/locate/sample_outputs.h"
#include "jobs/session/class_name.h"

namespace circlet {
namespace {

std::optional<ImageLayout> first_input_layout(const Prepared& prepared) {
  if (prepared.entry.inputs.empty()) return std::nullopt;
  return image_layout(sample_shape(prepared.entry.inputs[0].shape, prepared.samples_per_run()));
}

std::optional<Sought> sought_masks(Prepared& prepared, const ImageLayout& input) {
  const Entry undecided = ahead_of_decisions(prepared.model, prepared.entry);
  for (int output = 0; output < std::ssize(prepared.entry.outputs); ++output) {
    const Port& port = prepared.entry.outputs[output];
    const bool has_labels = !port.takes_reals() || undecided.outputs[output].stands_for >= 0;
    const Shape shape = sample_shape(port.shape, prepared.samples_per_run());
    std::optional<ImageLayout> map = pixel_map_layout(shape, input);
    if (!map && has_labels && shape.size() == 3 && shape[0] == 1) map = ImageLayout{shape[1], shape[2]};
    if (!map || map->elements() == 0) continue;
    const auto of_reals = is_probability(prepared.output(output)) ? Sought::Probabilities : Sought::Scores;
    return Sought{Sought::Masks, output, 0, *map, has_labels ? Sought::Labels : of_reals};
  }
  return std::nullopt;
}

std::vector<FoundObject> objects_within(std::vector<FoundObject> found, const FindingLimits& limits) {
  std::erase_if(found, [&](const FoundObject& object) { return object.score < static_cast<float>(limits.threshold); });
  if (limits.most && std::ssize(found) > *limits.most) found.resize(*limits.most);
  return found;
}

std::vector<FoundPoint> points_in(std::span<const float> values, Index keypoints, const ImageLayout& input,
                                  const Box& crop) {
  std::vector<FoundPoint> points(keypoints);
  for (Index point = 0; point < keypoints; ++point) {
    const float* numbers = &values[point * (std::ssize(values) / keypoints)];
    points[point] = {crop.left + numbers[0] / static_cast<double>(input.width) * crop.width(),
                     crop.top + numbers[1] / static_cast<double>(input.height) * crop.height()};
  }
  return points;
}

std::vector<std::uint16_t> mask_in(std::span<const float> values, const Sought& sought, double threshold) {
  const ImageLayout& map = sought.mask;
  const Index pixels = map.height * map.width;
  const Index pixel_stride = map.channels_first ? 1 : map.channels, stride = map.channels_first ? pixels : 1;
  const double least = sought.mask_holds == Sought::Scores ? std::log(threshold / (1 - threshold)) : threshold;
  const auto class_of = [&](const float* scores) -> double {
    if (map.channels == 1) return sought.mask_holds == Sought::Labels ? scores[0] : scores[0] > least ? 1 : 0;
    Index best = 0;
    for (Index channel = 1; channel < map.channels; ++channel) {
      if (scores[channel * stride] > scores[best * stride]) best = channel;
    }
    return static_cast<double>(best);
  };
  std::vector<std::uint16_t> mask(pixels);
  for (Index pixel = 0; pixel < pixels; ++pixel) {
    constexpr double last_class = std::numeric_limits<std::uint16_t>::max();
    mask[pixel] = static_cast<std::uint16_t>(std::clamp(class_of(&values[pixel * pixel_stride]), 0.0, last_class));
  }
  return mask;
}

}  // namespace

std::optional<Sought> sought_by(Prepared& prepared) {
  const std::optional<ImageLayout> input = first_input_layout(prepared);
  if (!input) return std::nullopt;
  if (prepared.detector) return Sought{Sought::Objects};
  const bool has_points = prepared.data->labelling() == Labelling::Keypoints;
  const Index keypoints = has_points
                              ? prepared.data->keypoints()
                              : read_stored_metadata(prepared.model, prepared.entry, ignore_warning).record.keypoints;
  const std::optional<int> output = find_points_output(prepared.entry.outputs, keypoints, prepared.samples_per_run());
  if (output) return Sought{Sought::Points, *output, keypoints};
  return sought_masks(prepared, *input);
}

Findings::Findings(Prepared prepared, const RunSettings& settings, const Sought& sought, const FindingLimits& limits)
    : sought_(sought), data_(prepared.data), input_(first_input_layout(prepared).value()) {
  const std::shared_ptr<const Detector> detector = prepared.detector;
  Spool spool("what the model has found");
  const auto keep = [&](const auto& found) {
    spool.append(std::as_bytes(std::span(found)));
    bounds_.push_back(spool.size());
  };
  for_each_sample(std::move(prepared), settings, [&](Index sample, std::span<const SampleOutput> outputs) {
    const std::span<const float> values = outputs[sought.output].values;
    switch (sought.kind) {
      case Sought::Objects: return keep(objects_within(decode_objects(*detector, outputs), limits));
      case Sought::Points: return keep(points_in(values, sought.keypoints, input_, picture(sample).crop));
      case Sought::Masks: return keep(mask_in(values, sought, limits.threshold));
    }
  });
  bytes_ = spool.finish();
}

PictureFacts Findings::picture(Index sample) const {
  return has_files() ? data_->picture(sample) : PictureFacts{input_.width, input_.height};
}

std::string Findings::class_name(Index index) const { return name_or_number(data_->class_names(), index); }

template <class T>
std::vector<T> Findings::stored(Index sample) const {
  std::vector<T> items((bounds_[sample + 1] - bounds_[sample]) / sizeof(T));
  if (!items.empty()) bytes_->read(bounds_[sample], std::as_writable_bytes(std::span(items)));
  return items;
}

std::vector<FoundObject> Findings::objects(Index sample) const { return stored<FoundObject>(sample); }
std::vector<FoundPoint> Findings::points(Index sample) const { return stored<FoundPoint>(sample); }
std::vector<std::uint16_t> Findings::mask(Index sample) const { return stored<std::uint16_t>(sample); }

}  // namespace circlet
