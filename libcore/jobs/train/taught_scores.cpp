#include "jobs/train/taught_scores.h"

#include <utility>

#include "io/spool.h"

namespace circlet {

TaughtScores::TaughtScores(std::shared_ptr<const StoredOutputs> outputs, const Dataset& all, const Dataset& data)
    : outputs_(std::move(outputs)) {
  const auto identity = [](const Dataset& of, Index sample) {
    return std::pair(of.sample_name(sample), of.holds_logs() ? of.first_row(sample) : 0);
  };
  Spool places("the teacher's numbers of the samples");
  for (Index sample = 0, place = 0; sample < data.size(); ++sample, ++place) {
    const auto wanted = identity(data, sample);
    while (place < all.size() && identity(all, place) != wanted) ++place;
    if (place == all.size()) {
      fail(Code::BadData, "it reads the data as {} samples, and the student's sample {} is not among them", all.size(),
           wanted.first);
    }
    places.append_value(place);
  }
  places_ = cache_if_narrow(places.finish(), data.size());
}

void TaughtScores::read(int output, const DataBatch& batch, Index run, std::span<float> out) const {
  const Index per_run = batch.samples_per_run(), size = std::ssize(out) / per_run;
  for (Index row = 0; row < per_run; ++row) {
    const Index sample = batch.sample_at(std::min(run * per_run + row, batch.count() - 1));
    Index place = 0;
    places_->read(sample * Index{sizeof(Index)}, std::as_writable_bytes(std::span(&place, 1)));
    outputs_->read(output, place, out.subspan(row * size, size));
  }
}

}  // namespace circlet
