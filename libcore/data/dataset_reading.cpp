// The part of dataset.h that reads the samples' values.
#include <algorithm>
#include <cmath>

#include "data/dataset_columns.h"

namespace circlet {

void Dataset::read_input(int input, Index sample, std::span<float> out, const EpochAugmentation& augmentation) const {
  const InputColumn& source = columns_->inputs[input];
  const Index number = number_in_files(sample), first = number * source.column.sample_elements;
  if (source.column.range) {
    return in_pieces<std::int64_t>(std::ssize(out), [&](Index start, std::span<std::int64_t> piece) {
      source.column.read_whole(first + start, piece);
      std::ranges::copy(piece, out.begin() + start);
    });
  }
  if (columns_->augmented_clips && augmentation.kinds.any()) {
    columns_->augmented_clips->read(number, augmentation, out);
    return source.transform.scaling.apply(out);
  }
  source.transform.read(source.column, number, augmentation, out);
}

void Dataset::read_input(int input, Index sample, std::span<std::int64_t> out) const {
  const Column& column = columns_->inputs[input].column;
  const Index first = number_in_files(sample) * column.sample_elements;
  if (column.range) return column.read_whole(first, out);
  column.array.read(first, out);
}

void Dataset::read_raw(Index sample, std::span<double> out) const {
  const Column& column = columns_->reading->column;
  column.array.read(number_in_files(sample) * column.sample_elements, out);
}

void Dataset::read_calls(Index sample, Index first_call, std::span<float> out,
                         const EpochAugmentation& augmentation) const {
  const InputColumn& source = columns_->inputs[0];
  const Index number = number_in_files(sample), values = source.column.sample_elements;
  const Index count = std::clamp<Index>(columns_->calls->calls(number) - first_call, 0, std::ssize(out) / values);
  const std::span<float> held = out.first(count * values);
  std::ranges::fill(out.subspan(held.size()), 0.0F);
  if (count == 0) return;
  if (columns_->augmented_calls && augmentation.kinds.any()) {
    columns_->augmented_calls->read(number, first_call, augmentation, held);
  } else {
    columns_->calls->read(number, first_call, held);
  }
  for (Index call = 0; call < count; ++call) source.transform.scaling.apply(held.subspan(call * values, values));
}

bool Dataset::holds_codes(int input, ValueRange span) const {
  const InputColumn& source = columns_->inputs[input];
  const TensorType type = source.column.array.type;
  if (source.column.range || (type != TensorType::Int8 && type != TensorType::UInt8)) return false;
  const double lowest = type == TensorType::Int8 ? -128 : 0, quarter_step = span.width() / 255 / 4;
  const auto fits = [&](Rescale map) {
    return std::abs(map(lowest) - span.low) < quarter_step && std::abs(map(lowest + 255) - span.high) < quarter_step;
  };
  const Scaling& channels = source.transform.scaling.channels();
  return channels.empty() ? fits({}) : std::ranges::all_of(channels, fits);
}

void Dataset::read_codes(int input, Index sample, std::span<std::uint8_t> out) const {
  const Column& column = columns_->inputs[input].column;
  const Array& array = column.array;
  array.bytes->read(array.offset + number_in_files(sample) * column.sample_elements, std::as_writable_bytes(out));
  if (array.type == TensorType::UInt8) return;
  constexpr std::size_t run = 32;  // GCC vectorizes a loop at -O2 only if it knows its length
  for (; out.size() >= run; out = out.subspan(run)) {
    for (std::uint8_t& code : out.first<run>()) code ^= 0x80;
  }
  for (std::uint8_t& code : out) code ^= 0x80;
}

void Dataset::read_target(int output, Index sample, std::span<float> out, const EpochAugmentation& augmentation) const {
  if (signals().reconstructs) {
    read_input(0, sample, out, augmentation);
    return columns_->target_transforms[0].scaling.apply(out);
  }
  const Index number = number_in_files(sample);
  columns_->targets[output].read(number, out);
  columns_->target_transforms[output].apply(out, number, augmentation);
}

double Dataset::ignored_share(int output, Index sample, const EpochAugmentation& augmentation) const {
  const ColumnTransform& transform = columns_->target_transforms[output];
  return columns_->targets[output].ignored_share(number_in_files(sample), transform, augmentation);
}

void Dataset::read_part(std::string_view part, Index sample, std::span<float> out,
                        const EpochAugmentation& augmentation) const {
  const bool wants_points = part == target_part::points;
  if (!columns_->objects || (wants_points ? keypoints() == 0 : part != target_part::objects)) {
    fail(Code::BadData, "the data has no {}", part);
  }
  const Index number = number_in_files(sample);
  const ImageLayout layout = columns_->first_image.value_or(ImageLayout{});
  const ImageMove move = draw_move(layout, augmentation, number);
  if (wants_points) return columns_->objects->read_points(number, layout, move, out);
  columns_->objects->read_objects(number, layout, move, out);
}

bool Dataset::is_slow() const {
  return std::ranges::any_of(columns_->inputs, &Column::is_slow, &InputColumn::column) ||
         std::ranges::any_of(columns_->targets, &Column::is_slow, &Target::column);
}

void Dataset::read_ahead(Index sample) const {
  const Index number = number_in_files(sample);
  for (const InputColumn& input : columns_->inputs) input.column.read_ahead(number);
  for (const Target& target : columns_->targets) target.column.read_ahead(number);
}

std::vector<Index> Dataset::class_counts(int output) const {
  const Target& target = columns_->targets[output];
  if (target.kind == TargetKind::None) return {};
  std::vector<Index> counts(target.classes());
  for (Index sample = 0; sample < size(); ++sample) target.count_labels(number_in_files(sample), counts);
  return counts;
}

void Dataset::check_targets() const {
  for (const Target& target : columns_->targets) target.check_values();
}

void Dataset::check_values() const {
  check_targets();
  for (const InputColumn& input : columns_->inputs) input.column.check_values();
}

// Checkpoints hold this: one CRC-32 over the samples of each input, then of each target, then of their calls, objects
// or tokens. It starts from that of any recordings of noise.
std::uint32_t Dataset::checksum() const {
  std::uint32_t sum = columns_->augmented_clips ? columns_->augmented_clips->noise().checksum() : 0;
  if (columns_->augmented_calls) sum = columns_->augmented_calls->noise().checksum();
  const auto add = [&](const Column& column) {
    const Index together = subset_ ? 1 : size();
    for (Index sample = 0; sample < size(); sample += together) {
      sum = column.checksum(sum, number_in_files(sample), together);
    }
  };
  for (const InputColumn& input : columns_->inputs) add(input.column);
  for (const Target& target : columns_->targets) add(target.column);
  for (Index sample = 0; holds_calls() && sample < size(); ++sample) {
    sum = columns_->calls->checksum(sum, number_in_files(sample));
  }
  for (Index sample = 0; columns_->objects && sample < size(); ++sample) {
    sum = columns_->objects->checksum(sum, number_in_files(sample));
  }
  for (Index sample = 0; columns_->text && sample < size(); ++sample) {
    sum = columns_->text->checksum(sum, number_in_files(sample));
  }
  return sum;
}

}  // namespace circlet
