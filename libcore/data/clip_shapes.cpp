#include "data/clip_shapes.h"

#include <algorithm>
#include <cmath>

#include "data/files/port_files.h"
#include "data/input_shapes.h"
#include "data/sample_shapes.h"
#include "data/sound/sound_file.h"

namespace circlet {
namespace {

// The input is flat, or its last axes make up a frame.
bool holds_frames_of(Index width, const Shape& axes) {
  if (axes.size() < 2) return element_count(axes) % width == 0;
  Index trailing = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend() && trailing < width; ++axis) trailing *= *axis;
  return width > 1 && trailing == width;
}

// A waveform swings both ways.
bool has_room_for_waveform(const Port& input) {
  if (!input.qparams) return true;
  const auto [low, high] = input.qparams->span();
  return low < -high / 8 && high > -low / 8;
}

double longest_clip_seconds(const PathList& paths) {
  double longest = 0;
  for (Index clip = 0; clip < paths.size(); ++clip) {
    try {
      SoundFile file(paths[clip]);
      std::vector<float> rows(std::size_t{4096} * file.channels());
      Index count = 0;  // a header may be wrong, or have none
      while (const Index more = file.read(rows)) count += more;
      longest = std::max(longest, static_cast<double>(count) / file.rate());
    } catch (const Error&) {  // decoding will name it
      continue;
    }
  }
  return longest;
}

}  // namespace

ClipFormat fit_clips(const std::string& source, const SignalSettings& signals, const Port& input, Index batch,
                     bool is_rescaled) {
  Shape axes = sample_shape(input.shape, batch);
  std::erase(axes, 1);
  const Index values = element_count(axes);
  if (!input.takes_reals() || values == 0) {
    fail(Code::BadData, "{}: clips need a float or quantized input; the model has {}", source, describe_port(input));
  }
  const int rate = signals.sample_rate.value_or(default_sample_rate);
  const std::unique_ptr<FrontEnd> front_end = make_front_end(signals.features, rate);
  const Index width = front_end->width();
  if (!signals.features && (axes.size() > 1 || (!is_rescaled && !has_room_for_waveform(input)))) {
    fail(Code::BadData,
         "{}: input {} is {} for frames, not for a waveform; name the front end that the model was trained with in "
         "@features",
         source, describe_port(input), axes.size() > 1 ? "shaped" : "quantized");
  }
  if (!holds_frames_of(width, axes)) {
    fail(Code::BadData, "{}: @features {} gives frames of {} values, and input {} takes {}{}", source,
         *signals.features, width, describe_port(input),
         axes.size() > 1 ? fmt::format("frames of {}", axes.back()) : fmt::format("{} values in all", values),
         axes.size() == 2 && axes[0] == width ? "; time has to be the first of its two axes" : "");
  }
  return {front_end->features(), rate, values / width, width, front_end->samples_for(values / width)};
}

bool has_open_length(const Port& input) {
  return has_unknown_inner_axis(input) || (input.shape_signature.size() == 1 && is_unknown(input.shape_signature[0]));
}

// The first open axis is time, and a second one a frame's values.
Shape shape_for_clips(const SignalSettings& signals, const Port& input, const PathList& paths) {
  Shape shape = shape_for_samples(input, std::nullopt);
  const int rate = signals.sample_rate.value_or(default_sample_rate);
  const std::unique_ptr<FrontEnd> front_end = make_front_end(signals.features, rate);
  std::vector<std::size_t> open;
  for (std::size_t axis = shape.size() > 1 ? 1 : 0; axis < shape.size(); ++axis) {
    if (!is_unknown(input.shape_signature[axis])) continue;
    shape[axis] = open.size() == 1 ? front_end->width() : 1;
    open.push_back(axis);
  }
  const Index frames = std::max<Index>(1, front_end->frames_in(std::llround(longest_clip_seconds(paths) * rate)));
  const Index step = std::max<Index>(1, element_count(shape) / (shape.size() > 1 ? std::max<Index>(1, shape[0]) : 1));
  shape[open.at(0)] = (frames * front_end->width() + step - 1) / step;
  return shape;
}

}  // namespace circlet
