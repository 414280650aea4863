#include "data/find_classes.h"

#include <cmath>
#include <utility>

#include "base/limits.h"
#include "data/class_numbers.h"
#include "data/column.h"
#include "data/dataset.h"
#include "data/files/csv_numbers.h"
#include "data/files/words.h"
#include "data/given_class_names.h"
#include "data/sources/source.h"
#include "data/whole_numbers.h"

namespace circlet {
namespace {

struct RowSurvey {
  bool are_shares = true;  // all from 0 to 1
  bool are_whole = true;
  bool sum_to_one = true;  // each row
};

// An ignored label passes for a 0.
RowSurvey survey_rows(const Array& array, Index width, const std::optional<IgnoredLabels>& ignored) {
  RowSurvey rows;
  double sum = 0;
  in_pieces<float>(element_count(array.shape), [&](Index start, std::span<float> values) {
    array.read(start, values);
    for (Index i = 0; i < std::ssize(values); ++i) {
      if (ignored && ignored->contain(values[i]) && values[i] == std::trunc(values[i])) values[i] = 0;
      rows.are_shares = rows.are_shares && values[i] >= 0 && values[i] <= 1;
      rows.are_whole = rows.are_whole && !(std::abs(values[i] - std::trunc(values[i])) > 0);
      sum += values[i];
      if ((start + i + 1) % width == 0 && std::abs(std::exchange(sum, 0) - 1) > 0.02) rows.sum_to_one = false;
    }
  });
  return rows;
}

constexpr Index few_classes = 20;

// Such as "120", "$1,200" and "12%".
bool is_amount(const std::string& word) {
  return word.find_first_of("0123456789") != word.npos && word.find_first_not_of("0123456789.,+-% $€£¥") == word.npos;
}

// Many classes are numbered from 0 or 1 with few gaps, and each has its share of the samples. Prices and ages are not.
bool look_like_measurements(const NumberCounts& numbers, Index total) {
  constexpr Index handful = 5, many = 100, widest_imbalance = 30;
  const Index different = std::ssize(numbers);
  if (different <= few_classes) return different > handful && 2 * different > total && are_far_apart(numbers);
  const auto [rarest, commonest] = std::ranges::minmax_element(numbers, {}, &NumberCounts::value_type::second);
  return numbers.begin()->first > 1 || are_far_apart(numbers) || (different > many && total < 4 * different) ||
         commonest->second > widest_imbalance * rarest->second;
}

// The usual marks of a missing label. Beside just 0 and 1, a -1 may as well be a third class.
bool marks_missing_labels(const NumberCounts& numbers) {
  const Index lowest = numbers.begin()->first;
  if (numbers.size() < 3 || std::next(numbers.begin())->first != 0) return false;
  return lowest == -100 || (lowest == -1 && numbers.size() > 3);
}

// Throws at the first element that is no label.
void require_labels(const Array& array, Index samples, const IgnoredLabels& ignored) {
  const WholeRange labels{0, Index{1} << 53, "a class label"};
  Column{array, samples, element_count(array.shape) / samples, labels, ignored}.check_values();
}

class TargetReader {
 public:
  TargetReader(std::optional<kernels::Loss> loss, std::optional<Index> classes, IgnoredLabels ignored)
      : loss_(loss), classes_(classes), ignored_(ignored) {}

  Classes of(const std::string& source, const FoundTargets& found) const {
    if (found.object_classes) return {*found.object_classes, found.names};
    if (found.mask_classes) return of_mask_files(source, *found.mask_classes);
    if (found.columns) return of_columns(found.numbers->array, *found.columns);
    if (found.numbers) return of_numbers(*found.numbers);
    return found.are_cells ? of_words(source, found.names) : of_names(found.names);
  }

  Classes of_names(std::span<const std::string> found) const {
    std::vector<std::string> names = ordered_class_names(found, classes_.value_or(0));
    return {std::ssize(names), std::move(names)};
  }

  // One slip, or a unit, turns a column of numbers into words.
  Classes of_words(const std::string& source, std::span<const std::string> words) const {
    const auto slip =
        std::ranges::find_if_not(words, [](const std::string& word) { return parse_csv_number(word).has_value(); });
    const bool are_amounts = 2 * std::ranges::count_if(words, is_amount) > std::ssize(words);
    if (are_amounts && slip != words.end() && (regresses() || (!wants_classes() && std::ssize(words) > few_classes))) {
      fail(Code::BadData,
           "{}: most labels are amounts, but {} is not a plain number; mend it to predict a value, or pass @loss "
           "cross-entropy for {} classes",
           source, in_quotes(*slip), words.size());
    }
    return of_names(words);
  }

  Classes of_numbers(const ArrayFile& file) const {
    Array array = file.array;
    if (file.is_raw()) {
      array.type = TensorType::Float32;
      array.shape = {array.shape[0] / array.element_bytes()};
    }
    if (element_count(array.shape) == 0) {
      fail(Code::BadData, "{}: expected labels, found the shape {}", array.name, to_string(array.shape));
    }
    Shape axes = array.shape.empty() ? Shape{1} : array.shape;
    axes.erase(std::remove(axes.begin() + 1, axes.end(), 1), axes.end());
    const Index width = axes.size() > 1 ? axes.back() : 1;
    const bool is_binary = loss_ && kernels::is_binary(*loss_);
    const bool is_categorical = loss_ == kernels::Loss::CrossEntropy;
    if (regresses()) return {.count = width, .kind = Classes::Kind::Values};

    const RowSurvey rows = survey_rows(array, width, ignored_in_rows());
    // With more axes, 0 and 1 are a mask's labels unless each row has one 1.
    if (rows.are_shares && width > 1 && (axes.size() == 2 || rows.sum_to_one)) {
      if (is_categorical || (rows.sum_to_one && !is_binary)) return {.count = width};
      if (rows.are_whole || is_binary) return {.count = width, .kind = Classes::Kind::Several};
    }
    if (!rows.are_whole && rows.are_shares && is_binary) return {.count = width, .kind = Classes::Kind::Several};
    if (!rows.are_whole && !wants_classes()) return {.count = width, .kind = Classes::Kind::Values};
    return of_labels(array, axes);
  }

  // Several columns of a table are one target: labels if they hold only 0 and 1, and else values.
  Classes of_columns(const Array& array, const std::vector<std::string>& names) const {
    const Index width = array.shape[1];
    const RowSurvey rows = survey_rows(array, width, ignored_in_rows());
    if (regresses() || !rows.are_shares || (!rows.are_whole && !loss_)) {
      return {.count = width, .kind = Classes::Kind::Values};
    }
    Classes classes = of_numbers({array});
    classes.names = names;
    return classes;
  }

  Classes of_mask_files(const std::string& source, const std::set<int>& found) const {
    constexpr int surely_a_class = 31;
    const int largest = found.empty() ? 0 : *found.rbegin();
    if (largest > surely_a_class && largest >= 2 * std::ssize(found) && largest >= classes_.value_or(0)) {
      fail(Code::BadData,
           "{}: expected class numbers from 0 in the masks, found only {} different ones up to {}, which look like "
           "shades of grey; number the classes from 0, or give @classes if there are that many",
           source, found.size(), largest);
    }
    return {.count = std::max(largest + 1, 2)};
  }

 private:
  bool regresses() const { return loss_ && !kernels::classifies(*loss_); }
  std::optional<IgnoredLabels> ignored_in_rows() const {
    return (loss_ && kernels::is_binary(*loss_)) || ignored_.given ? std::optional(ignored_) : std::nullopt;
  }
  bool wants_classes() const { return loss_ || classes_ || ignored_.given; }

  Classes of_labels(const Array& array, const Shape& axes) const {
    auto labels = count_whole_numbers(array, limits::classes);
    const bool has_one_mark = labels && labels->size() > 1 && std::next(labels->begin())->first >= 0;
    if (labels && (wants_classes() || (axes.size() > 2 && has_one_mark) || marks_missing_labels(*labels))) {
      drop_ignored(*labels, ignored_);
      if (labels->empty())
        fail(Code::BadData, "{}: every label is negative or ignored, so no class is left", array.name);
    }
    const bool is_mask = labels && axes.size() > 2 && labels->contains(255);
    if (labels && !wants_classes() && !is_mask &&
        (labels->begin()->first < 0 || look_like_measurements(*labels, element_count(axes)))) {
      fail(Code::BadData,
           "{}: the targets are {} different whole numbers from {} to {}, which may be values or classes; pass @loss "
           "mse to predict a value, or {} for classes",
           array.name, labels->size(), labels->begin()->first, labels->rbegin()->first,
           labels->begin()->first < 0
               ? compose("number them from 0 (or pass @ignore_label, if a negative one means none)")
               : compose("@loss cross-entropy"));
    }
    require_labels(array, axes[0], ignored_);
    if (!labels) {
      fail(Code::LimitExceeded, "{}: expected at most {} different labels; pass @loss mse to predict a value",
           array.name, limits::classes);
    }
    const Index largest = labels->rbegin()->first;
    if (largest < classes_.value_or(0) || !are_far_apart(*labels)) return {.count = largest + 1};
    if (axes.size() > 1) return of_masks(array.name, *labels);
    Classes named{.count = std::ssize(*labels)};
    for (const auto& [label, count] : *labels) named.names.push_back(std::to_string(label));
    return named;
  }

  static Classes of_masks(const std::string& source, const NumberCounts& labels) {
    if (are_black_and_white(labels)) return {.count = 2};
    fail(Code::BadData,
         "{}: expected a class number at each position, or only 0 and 255, found {} different numbers up to {}; number "
         "the classes from 0, or give @classes if there are that many, or @loss mse to predict values",
         source, labels.size(), labels.rbegin()->first);
  }

  std::optional<kernels::Loss> loss_;
  std::optional<Index> classes_;
  IgnoredLabels ignored_;
};

// Opening the data will refuse a class that has none of these names.
Classes with_given_names(const Classes& in_data, const std::vector<std::string>& names) {
  const Index count = std::ssize(names);
  const bool is_one_of = in_data.kind == Classes::Kind::OneOf;
  if (in_data.kind == Classes::Kind::Values)
    fail(Code::BadData, "@class_names needs classes, and the targets are values");
  if (is_one_of ? count < in_data.count : count != in_data.count) {
    fail(Code::BadData, "@class_names: expected a name for each of the data's {} classes, from 0 on, found {}: {}",
         in_data.count, count, list_some(names));
  }
  return {count, names, in_data.kind};
}

}  // namespace

Classes find_classes(const DataRequest& request, std::optional<kernels::Loss> loss, std::optional<Index> classes) {
  if (!request.may_have_targets()) return {};
  const GivenData given(request);
  const FoundTargets found = source_of(given).find_targets(given);
  const std::vector<std::string> names = given_class_names(request);
  const TargetReader reader(loss, classes || names.empty() ? classes : std::ssize(names), {request.ignore_label});
  const Classes in_data = reader.of(request.path.value_or(""), found);
  return names.empty() ? in_data : with_given_names(in_data, names);
}

Index count_keypoints(const DataRequest& request) {
  if (labelling_of(request) != Labelling::Keypoints) return 0;
  const GivenData given(request);
  return source_of(given).find_targets(given).keypoints;
}

}  // namespace circlet
