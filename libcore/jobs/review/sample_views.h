// A sample as a person can look at it.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "data/images/image_layout.h"
#include "jobs/draw/canvas.h"
#include "jobs/review/review.h"
#include "jobs/session/prepare.h"

namespace circlet {

// How many samples a review has: with a picture each at most, or with two.
inline constexpr Index most_plain_views = 24, most_marked_views = 8;

// Pictures are what the model is given, ahead of any scaling. No file is opened again, so none can be missing by now.
class SampleViews {
 public:
  using Mark = std::function<void(Canvas&)>;

  explicit SampleViews(const Workload& workload);

  // Nothing unless the input has a height and a width, as a spectrogram has too.
  const std::optional<ImageLayout>& layout() const { return layout_; }

  ReviewedSample plain(Index sample) const;
  ReviewedSample marked(Index sample, const Mark& actual, const Mark& predicted) const;

 private:
  std::string name_of_sample(Index sample) const;
  Canvas canvas_of(Index sample, Index side) const;

  std::shared_ptr<const Dataset> data_;
  std::optional<ImageLayout> layout_;
};

}  // namespace circlet
