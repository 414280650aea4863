// Feeds a data set to the executor.
#pragma once

#include <optional>

#include "data/dataset.h"
#include "data/sample_order.h"
#include "data/text_runs.h"
#include "graph/batch.h"

namespace circlet {

// The samples at `count` positions of an order, from `first` on.
class DataBatch : public Batch {
 public:
  DataBatch(const Dataset& data, const SampleOrder& order, Index first, Index count,
            const EpochAugmentation& augmentation = {})
      : data_(data),
        order_(order),
        first_(first),
        count_(count),
        per_run_(data.samples_per_run()),
        augmentation_(augmentation),
        reads_ahead_(data.is_slow()) {
    if (data.text() != nullptr) text_.emplace(data, order, first, count);
  }

  Index first() const { return first_; }
  Index count() const { return count_; }
  // The number in the data of the sample at this place in the batch.
  Index sample_at(Index place) const { return order_[first_ + place]; }

  Index runs() const override { return text_ ? text_->size() : (count_ + per_run_ - 1) / per_run_; }
  Index samples_per_run() const override { return per_run_; }
  Index samples_in(Index run) const override { return std::min(per_run_, count_ - run * per_run_); }
  Index first_sample_of(Index run) const override {
    return text_ ? text_->first_sample_of(run) : order_[first_ + run * per_run_];
  }
  std::string name_of(Index run) const override { return data_.sample_name(first_sample_of(run)); }

  void read_input(int input, Index run, std::span<float> out) const override;
  void read_input(int input, Index run, std::span<std::int64_t> out) const override;
  void read_target(const TargetName& target, Index run, std::span<float> out) const override;
  bool read_codes(int input, Index run, ValueRange span, std::span<std::uint8_t> out) const override;
  bool ignores_labels(int output) const override { return text_ || data_.ignores_labels(output); }
  double ignored_in(int output, Index run) const override;

 private:
  template <class T, class Read>
  void fill_run(Index run, std::span<T> out, Read read) const;
  void read_ahead(Index run) const;

  const Dataset& data_;
  const SampleOrder& order_;
  Index first_;
  Index count_;
  Index per_run_;
  EpochAugmentation augmentation_;
  bool reads_ahead_;
  std::optional<TextRuns> text_;
};

}  // namespace circlet
