#include "runtime/data_batch.h"

namespace circlet {

// Padding repeats the last sample: zeros could make a NaN, which a gradient of zero would not cancel.
template <class T, class Read>
void DataBatch::fill_run(Index run, std::span<T> out, Read read) const {
  const std::size_t size = out.size() / per_run_;
  for (Index row = 0; row < per_run_; ++row) {
    read(order_[first_ + std::min(run * per_run_ + row, count_ - 1)], out.subspan(row * size, size));
  }
}

// The same places of the next batch, which fall to the same process. The disk fetches them while this batch runs.
void DataBatch::read_ahead(Index run) const {
  const Index next = first_ + count_ + run * per_run_, end = std::min(next + samples_in(run), order_.size());
  for (Index position = next; position < end; ++position) data_.read_ahead(order_[position]);
}

void DataBatch::read_input(int input, Index run, std::span<float> out) const {
  if (reads_ahead_ && input == 0) read_ahead(run);
  fill_run(run, out, [&](Index sample, auto row) { data_.read_input(input, sample, row, augmentation_); });
}

void DataBatch::read_input(int input, Index run, std::span<std::int64_t> out) const {
  if (text_) return input == 0 ? text_->read_tokens(run, out) : text_->read_places(run, out);
  if (reads_ahead_ && input == 0) read_ahead(run);
  fill_run(run, out, [&](Index sample, auto row) { data_.read_input(input, sample, row); });
}

bool DataBatch::read_codes(int input, Index run, ValueRange span, std::span<std::uint8_t> out) const {
  if (augmentation_.kinds.any() || !data_.holds_codes(input, span)) return false;
  if (reads_ahead_ && input == 0) read_ahead(run);
  fill_run(run, out, [&](Index sample, auto row) { data_.read_codes(input, sample, row); });
  return true;
}

double DataBatch::ignored_in(int output, Index run) const {
  if (text_) {
    // The mean over the runs is to be the share that the rows would have with a run each.
    const double rows_a_run = static_cast<double>(count_) / static_cast<double>(runs());
    return 1 - static_cast<double>(text_->counted_in(run)) / static_cast<double>(data_.text_layout().positions) /
                   rows_a_run;
  }
  double samples = 0;
  for (Index row = 0; row < samples_in(run); ++row) {
    samples += data_.ignored_share(output, sample_at(run * per_run_ + row), augmentation_);
  }
  return samples;
}

void DataBatch::read_target(const TargetName& target, Index run, std::span<float> out) const {
  if (text_) return text_->read_next_tokens(run, out);
  if (!target.part.empty()) {
    return fill_run(run, out,
                    [&](Index sample, auto row) { data_.read_part(target.part, sample, row, augmentation_); });
  }
  fill_run(run, out, [&](Index sample, auto row) { data_.read_target(target.output, sample, row, augmentation_); });
}

}  // namespace circlet
