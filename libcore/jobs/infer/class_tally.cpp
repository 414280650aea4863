#include "jobs/infer/class_tally.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <utility>

#include "base/limits.h"
#include "data/images/image_layout.h"
#include "data/sample_shapes.h"
#include "fit/roc.h"
#include "jobs/session/class_name.h"

namespace circlet {
namespace {

// The AUC needs every score at once, which takes 5 bytes each.
constexpr Index most_ranked_scores = Index{1} << 24;

void add_atomically(Index& counter, Index count) {
  if (count > 0) std::atomic_ref(counter).fetch_add(count, std::memory_order_relaxed);
}

template <class Figure>
std::optional<double> mean_of_present(const std::vector<ClassScore>& classes, Figure figure) {
  double sum = 0, count = 0;
  for (const ClassScore& score : classes) {
    const std::optional<double> value = std::invoke(figure, score);
    sum += value.value_or(0);
    count += value ? 1 : 0;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

}  // namespace

std::optional<ImageLayout> pixels_of(const Workload& workload, const Shape& sample) {
  for (const Port& input : workload.entry.inputs) {
    if (!input.takes_reals()) continue;
    const auto image = image_layout(sample_shape(input.shape, workload.samples_per_run()));
    const auto map = image ? pixel_map_layout(sample, *image) : std::nullopt;
    // A sequence of vectors looks like a grey picture, and so does its output.
    if (map && (sample.size() > 3 || input.shape.size() > 3)) return map;
  }
  if (sample.size() < 4 || std::count_if(sample.begin() + 1, sample.end() - 1, [](Index n) { return n > 1; }) < 2) {
    return std::nullopt;
  }
  return ImageLayout{.channels = sample.back()};
}

ClassTally::ClassTally(const Workload& workload, const Losses& losses)
    : width_(losses.width), threshold_(losses.threshold) {
  const Dataset& data = *workload.data;
  const Shape sample = sample_shape(workload.entry.outputs[losses.accuracy_output].shape, data.samples_per_run());
  const std::optional<ImageLayout> pixels = pixels_of(workload, sample);
  has_pixels_ = pixels.has_value();
  if (losses.classes == 0 && pixels) {
    width_ = pixels->channels;
    plane_ = pixels->channels_first ? pixels->height * pixels->width : 1;
  }
  has_several_labels_ = losses.classes == 0 && width_ > 1;

  classes_.resize(std::max<Index>(width_, 2));
  const Index count = std::ssize(classes_);
  for (Index i = 0; i < count; ++i) {
    classes_[i].name = losses.accuracy_output == 0 ? name_or_number(data.class_names(), i) : std::to_string(i);
  }
  if (!has_several_labels_ && count <= limits::confusion_classes) confusion_.assign(count, std::vector<Index>(count));

  const Index scores = data.size() * element_count(sample) / (has_several_labels_ ? 1 : width_);
  if (has_pixels_ || (!has_several_labels_ && count > 2) || scores > most_ranked_scores) return;
  ranked_scores_.resize(scores);
  answers_.resize(scores);
}

void ClassTally::add(Index sample, std::span<const float> scores, std::span<const float> targets) {
  has_several_labels_ ? add_labels(sample, scores, targets) : add_classes(sample, scores, targets);
}

// Neighbouring pixels mostly agree, so equal pairs in a row are added at once.
void ClassTally::add_classes(Index sample, std::span<const float> scores, std::span<const float> targets) {
  const auto class_in = [&](const float* row, float threshold) {
    return width_ == 1 ? static_cast<Index>(*row > threshold) : std::max_element(row, row + width_) - row;
  };
  const Index rows = std::ssize(scores) / width_;
  std::pair<Index, Index> last;
  Index repeats = 0;
  for (Index row = 0; row < rows; ++row) {
    const float *score = &scores[row * width_], *target = &targets[row * width_];
    if (*target == kernels::ignored_target) continue;
    const std::pair<Index, Index> pair{class_in(target, 0.5F), class_in(score, threshold_)};
    if (!answers_.empty()) rank(sample * rows + row, width_ == 1 ? score[0] : score[1] - score[0], pair.first == 1);
    if (pair != last) add_pairs(last.first, last.second, std::exchange(repeats, 0));
    last = pair;
    ++repeats;
  }
  add_pairs(last.first, last.second, repeats);
}

void ClassTally::add_pairs(Index actual, Index predicted, Index count) {
  add_atomically(classes_[actual].actual, count);
  add_atomically(classes_[predicted].predicted, count);
  if (actual == predicted) add_atomically(classes_[actual].correct, count);
  if (!confusion_.empty()) add_atomically(confusion_[actual][predicted], count);
}

void ClassTally::add_labels(Index sample, std::span<const float> scores, std::span<const float> targets) {
  const Index size = std::ssize(scores);
  const std::atomic_ref is_soft(has_soft_labels_);
  for (Index label = 0; label < width_ && !is_soft.load(std::memory_order_relaxed); ++label) {
    Index actual = 0, predicted = 0, correct = 0;
    for (Index first = label * plane_; first < size; first += width_ * plane_) {
      for (Index at = first; at < first + plane_; ++at) {
        const float target = targets[at];
        if (target == kernels::ignored_target) continue;
        if (target != 0 && target != 1) return is_soft.store(true, std::memory_order_relaxed);
        const bool is_yes = target == 1, says_yes = scores[at] > threshold_;
        actual += is_yes ? 1 : 0;
        predicted += says_yes ? 1 : 0;
        correct += is_yes && says_yes ? 1 : 0;
        if (!answers_.empty()) rank(sample * size + at, scores[at], is_yes);
      }
    }
    add_atomically(classes_[label].actual, actual);
    add_atomically(classes_[label].predicted, predicted);
    add_atomically(classes_[label].correct, correct);
  }
}

void ClassTally::rank(Index place, float score, bool is_yes) {
  if (std::isnan(score)) return;
  ranked_scores_[place] = score;
  answers_[place] = is_yes ? Answer::Yes : Answer::No;
}

std::optional<double> ClassTally::auc_of(Index label) const {
  std::vector<float> positives, negatives;
  for (Index at = label; at < std::ssize(answers_); at += has_several_labels_ ? width_ : 1) {
    if (answers_[at] == Answer::Yes) positives.push_back(ranked_scores_[at]);
    if (answers_[at] == Answer::No) negatives.push_back(ranked_scores_[at]);
  }
  return area_under_roc(std::move(positives), std::move(negatives));
}

void ClassTally::move_into(Evaluation& evaluation) && {
  if (has_soft_labels_) return;
  for (Index label = 0; has_several_labels_ && label < width_; ++label) classes_[label].auc = auc_of(label);
  evaluation.auc = has_several_labels_ ? mean_of_present(classes_, &ClassScore::auc) : auc_of(0);
  if (has_pixels_) evaluation.mean_iou = mean_of_present(classes_, &ClassScore::iou);
  evaluation.classes = std::move(classes_);
  evaluation.confusion = std::move(confusion_);
}

}  // namespace circlet
