#include "data/preprocessing_choice.h"

#include <cmath>

#include "data/images/image_layout.h"
#include "data/raw_ranges.h"
#include "data/sample_shapes.h"

namespace circlet {
namespace {

double codes_from_plain_pixels(const Scaling& scaling, Rescale plain) {
  double most = 0;
  for (const Rescale& map : scaling)
    most = std::max({most, std::abs(map(0) - plain(0)), std::abs(map(255) - plain(255))});
  return most / plain.scale;
}

// Flags mean the input as it was before any preprocessing was folded into the model, so that stays undone.
Preprocessing ahead_of_fold(const Preprocessing& preprocessing, const Scaling& folded) {
  if (folded.empty()) return preprocessing;
  return as_preprocessing(one_after_another(as_scaling(preprocessing), inverse_of(folded)));
}

}  // namespace

std::optional<Rescale> plain_pixels_of(const Port& port) {
  return port.qparams && bits_per_element(port.type) == 8 ? std::optional(as_codes_of(*port.qparams, 0)) : std::nullopt;
}

// The usual mean and deviation of 127.5 over a scale of 1/128 are a whole code off at white, and mean plain pixels.
bool differs_from_plain_pixels(const Scaling& scaling, const Port& port) {
  const std::optional<Rescale> plain = plain_pixels_of(port);
  return plain && codes_from_plain_pixels(scaling, *plain) > 1.01;
}

bool looks_like_picture(const Port& port, Index samples_per_run) {
  const auto image = image_layout(sample_shape(port.shape, samples_per_run));
  return image && (image->channels == 3 || image->height == image->width || port.type == TensorType::UInt8);
}

Preprocessing picture_preprocessing(const Preprocessing& flags, const StoredMetadata& stored, const Port& port) {
  Preprocessing preprocessing = flags.empty() ? stored.preprocessing : ahead_of_fold(flags, stored.record.folded);
  const std::optional<Rescale> plain = plain_pixels_of(port);
  if (!plain) return preprocessing;
  // Half a code would leave every pixel to the rounding of a tie.
  const Scaling scaling = as_scaling(preprocessing);
  const bool is_plain =
      flags.empty() ? !differs_from_plain_pixels(scaling, port) : codes_from_plain_pixels(scaling, *plain) < 0.51;
  return is_plain ? Preprocessing{plain} : preprocessing;
}

InputReading picture_reading(const Preprocessing& flags, const Preprocessing& preprocessing) {
  return {
      0, {}, flags.empty() ? InputReading::Origin::StoredForPictures : InputReading::Origin::OfFlags, preprocessing};
}

InputReading clip_reading(const Preprocessing& flags, const StoredMetadata& stored) {
  using enum InputReading::Origin;
  const DataRecord& record = stored.record;
  if (!flags.empty()) return {0, {}, OfFlags, ahead_of_fold(flags, record.folded)};
  if (record.arrays.raw_type != raw_type_of_clips || record.arrays.scaling.empty()) return {};
  return {0, {}, StoredForArrays, ahead_of_fold(as_preprocessing(record.arrays.scaling), record.folded)};
}

InputReading array_reading(const Preprocessing& flags, const StoredMetadata& stored, std::span<const Port> inputs,
                           int input, const Column& column, Index samples_per_run) {
  using enum InputReading::Origin;
  const Port& port = inputs[input];
  const DataRecord::Arrays& taught = stored.record.arrays;
  const Scaling folded = input == 0 ? stored.record.folded : Scaling{};
  const TensorType type = column.array.type;
  const bool holds_pixels =
      input == 0 && type == TensorType::UInt8 && image_layout(sample_shape(port.shape, samples_per_run)).has_value();
  const bool are_8_bit_pixels = holds_pixels && plain_pixels_of(port) && looks_like_picture(port, samples_per_run);
  if (!flags.empty()) {
    InputScaling::check(flags, port, samples_per_run);
    return {input, column, OfFlags,
            are_8_bit_pixels ? picture_preprocessing(flags, stored, port) : ahead_of_fold(flags, folded)};
  }
  const bool is_as_taught = taught.raw_type == to_string(type);
  if (port.qparams && type == port.type && (!is_as_taught || are_8_bit_pixels)) {
    return {input, column, AsCodes, {as_codes_of(*port.qparams)}};
  }
  const bool has_picture_preprocessing = holds_pixels && is_float(port.type) && !stored.preprocessing.empty();
  if (are_8_bit_pixels || (has_picture_preprocessing && !is_as_taught)) {
    return {input, column, StoredForPictures, picture_preprocessing({}, stored, port)};
  }
  if (taught.scaling.empty() || taught.raw_type == raw_type_of_clips) return {input, column};
  if (std::ranges::none_of(inputs.first(input), &Port::takes_reals)) {
    refuse_if_preprocessed(column, channel_axis_of(port, samples_per_run, taught.scaling.size()), stored.record);
  }
  return {input, column, StoredForArrays, ahead_of_fold(as_preprocessing(taught.scaling), folded)};
}

}  // namespace circlet
