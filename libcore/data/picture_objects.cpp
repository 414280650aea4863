#include "data/picture_objects.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "data/class_numbers.h"
#include "data/class_split.h"
#include "data/files/odd_data.h"
#include "data/files/words.h"
#include "format/checksum.h"

namespace circlet {
namespace {

constexpr double least_share_in_view = 0.25;  // of an object that a shift has pushed over the edge

// Of a place in shares.
struct PlaceMove {
  PlaceMove(const ImageLayout& layout, const ImageMove& move)
      : mirrored(move.mirrored),
        right(static_cast<double>(move.right) / static_cast<double>(layout.width)),
        down(static_cast<double>(move.down) / static_cast<double>(layout.height)) {}

  double x(double old) const { return (mirrored ? 1 - old : old) + right; }
  double y(double old) const { return old + down; }

  bool mirrored;
  double right, down;
};

bool only_number_classes(const std::vector<std::string>& names) {
  Index number = 0;
  return std::ranges::all_of(names, [&](const std::string& name) { return as_numeral(name) == number++; });
}

// 0, 1, 2 may only stand in for names. They are real ones, as of digits, if the data calls its classes so too.
bool are_real_names(const std::vector<std::string>& names, const FoundClasses& found) {
  if (!only_number_classes(names)) return true;
  return !names.empty() && found.has_names &&
         std::ranges::count(positions_among(names, names_in_order(found)), -1) == 0;
}

}  // namespace

std::vector<std::string> names_in_order(const FoundClasses& classes) {
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const Index position : classes.order) {
    if (seen.insert(classes.names[position]).second) names.push_back(classes.names[position]);
  }
  return names;
}

PictureObjects::PictureObjects(const std::string& source, LabelledPictures labelled, const DataContext& context)
    : files_(std::move(labelled)), class_of_found_(files_.classes.names.size(), -1) {
  const bool model_has_names = files_.keypoints == 0 && are_real_names(context.stored.class_names, files_.classes);
  if (model_has_names) class_names_ = context.stored.class_names;
  if (model_has_names && files_.classes.has_names) {
    number_by_names(source, context);
  } else {
    number_by_order(source, context);
  }
  const Index classes = std::max(context.detector_classes, std::ssize(class_names_));
  while (!class_names_.empty() && std::ssize(class_names_) < classes) {
    class_names_.push_back(std::to_string(class_names_.size()));
  }
  if (!files_.classes.ids.empty()) assign_category_ids(classes);
}

// A class that is listed and has no objects need not be the model's.
void PictureObjects::number_by_names(const std::string& source, const DataContext& context) {
  const FoundClasses& found = files_.classes;
  std::map<std::string, int> number_of;
  for (int i = 0; i < std::ssize(class_names_); ++i) number_of.emplace(composed(class_names_[i]), i);
  std::vector<std::string> used;
  for (const Index position : found.order) {
    if (const auto known = number_of.find(found.names[position]); known != number_of.end()) {
      class_of_found_[position] = known->second;
    }
    if (found.objects[position] > 0) used.push_back(found.names[position]);
  }
  if (!context.reads_targets) return;
  const std::vector<Index> numbers = number_classes(source, used, Port{}, context).of_found;
  for (auto number = numbers.begin(); const Index position : found.order) {
    if (found.objects[position] > 0) class_of_found_[position] = static_cast<int>(*number++);
  }
}

void PictureObjects::number_by_order(const std::string& source, const DataContext& context) {
  const FoundClasses& found = files_.classes;
  std::vector<std::string> names = names_in_order(found);
  const Index count = std::ssize(names);
  const Index classes = files_.keypoints == 0 && context.detector_classes > 0 ? context.detector_classes : count;
  std::map<std::string_view, int> number_of;
  for (int i = 0; i < std::min(count, classes); ++i) number_of.emplace(names[i], i);
  for (const Index position : found.order) {
    if (const auto known = number_of.find(found.names[position]); known != number_of.end()) {
      class_of_found_[position] = known->second;
    }
  }
  if (context.reads_targets && count > classes) {
    fail(Code::BadData, "{}: the model has {} classes, and the data {}: {}; train with @new_head", source, classes,
         count, list_some(names));
  }
  if (context.reads_targets && count < classes && found.has_names) {
    if (!found.are_listed && context.purpose != DataPurpose::Training) {
      fail(Code::BadData,
           "{}: the model has {} classes and no names for them, so which of them {} are is unknown; give all their "
           "names with @class_names",
           source, classes, list_some(names));
    }
    warn_of_odd_data(context.warn,
                     "{}: the model has {} classes and no names for them, so {} are taken as its first {}; give "
                     "all their names with @class_names, or train with @new_head",
                     source, classes, list_some(names), count);
  }
  // Other data's names would only mislead a prediction.
  if (found.has_names && (context.reads_targets || count == classes)) class_names_ = std::move(names);
}

// A class that the file lacks gets an id that the file does not use.
void PictureObjects::assign_category_ids(Index classes) {
  const FoundClasses& found = files_.classes;
  category_ids_.assign(classes, -1);
  for (const Index position : found.order) {
    const int number = class_of_found_[position];
    if (number >= 0 && number < classes && category_ids_[number] < 0) category_ids_[number] = found.ids[position];
  }
  const std::set<Index> taken(found.ids.begin(), found.ids.end());
  for (Index next = 0; Index & id : category_ids_) {
    while (id < 0) id = taken.contains(++next) ? -1 : next;
  }
}

template <class Visit>
void PictureObjects::for_each_object(Index sample, const Visit& visit) const {
  const SampleRecord record = files_.samples[sample];
  std::array<ObjectRecord, 32> buffer;
  for (Index done = 0; done < record.objects; done += std::ssize(buffer)) {
    const auto piece = std::span(buffer).first(std::min(std::ssize(buffer), record.objects - done));
    files_.objects.read(record.first_object + done, piece);
    for (const ObjectRecord& object : piece) {
      const int number = class_of_found_[object.found_class];
      if (number >= 0) visit(LabelledObject{object.box, number, object.is_crowd != 0});
    }
  }
}

PictureFacts PictureObjects::picture(Index sample) const {
  const SampleRecord record = files_.samples[sample];
  return {record.width, record.height, record.has_id != 0 ? std::optional(record.id) : std::nullopt,
          record.crop.window};
}

std::vector<LabelledObject> PictureObjects::objects(Index sample) const {
  std::vector<LabelledObject> all;
  for_each_object(sample, [&](const LabelledObject& object) { all.push_back(object); });
  return all;
}

void PictureObjects::read_objects(Index sample, const ImageLayout& layout, const ImageMove& move,
                                  std::span<float> out) const {
  const PlaceMove moved(layout, move);
  const auto add_row = [&](const Box& box, int number, bool is_crowd) {
    const std::array<double, target_part::object_numbers> row{
        box.left, box.top, box.right, box.bottom, static_cast<double>(number), is_crowd ? 1.0 : 0.0};
    std::ranges::transform(row, out.begin(), [](double value) { return static_cast<float>(value); });
    out = out.subspan(row.size());
  };
  for_each_object(sample, [&](const LabelledObject& object) {
    const double one_side = moved.x(object.box.left), other_side = moved.x(object.box.right);
    const Box seen = intersection(whole_picture, {std::min(one_side, other_side), moved.y(object.box.top),
                                                  std::max(one_side, other_side), moved.y(object.box.bottom)});
    if (seen.area() < least_share_in_view * object.box.area()) return;
    if (out.empty()) fail(Code::Internal, "sample {} has more objects than its target has rows", sample);
    add_row(seen, object.class_index, object.is_crowd);
  });
  while (!out.empty()) add_row({}, -1, false);
}

void PictureObjects::read_points(Index sample, const ImageLayout& layout, const ImageMove& move,
                                 std::span<float> out) const {
  const PlaceMove moved(layout, move);
  const Index count = files_.keypoints;
  if (std::ssize(out) != 3 * count) fail(Code::Internal, "{} keypoints do not fill {} numbers", count, out.size());
  std::array<Keypoint, 128> buffer;
  for (Index done = 0; done < count; done += std::ssize(buffer)) {
    const auto piece = std::span(buffer).first(std::min(std::ssize(buffer), count - done));
    files_.points.read(sample * count + done, piece);
    for (Index i = done; const Keypoint& point : piece) {
      const double x = moved.x(point.x), y = moved.y(point.y);
      const bool is_pushed_out = (move.right != 0 && (x < 0 || x > 1)) || (move.down != 0 && (y < 0 || y > 1));
      const bool counts = point.counts > 0 && !is_pushed_out;
      float* row = &out[3 * (move.mirrored ? files_.mirrored_points[i] : i)];
      row[0] = counts ? static_cast<float>(x) : 0;
      row[1] = counts ? static_cast<float>(y) : 0;
      row[2] = counts ? 1 : 0;
      ++i;
    }
  }
}

std::uint32_t PictureObjects::checksum(std::uint32_t so_far, Index sample) const {
  std::vector<float> values(target_part::object_numbers * (files_.samples[sample].objects + 1));
  read_objects(sample, {}, {}, values);
  so_far = crc32_of(std::as_bytes(std::span(values)), so_far);
  if (files_.keypoints == 0) return so_far;
  values.resize(3 * files_.keypoints);
  read_points(sample, {}, {}, values);
  return crc32_of(std::as_bytes(std::span(values)), so_far);
}

void PictureObjects::split(Index samples, const std::function<Index(Index)>& number_of, double fraction,
                           std::uint64_t seed, const std::function<void(Index, bool)>& visit) const {
  const std::vector<Index>& counts = files_.classes.objects;
  const Index none = std::ssize(counts);
  struct Group {
    Index end, rarest;
  };
  Spool spool("the list of pictures");
  for (Index sample = 0, rarest = none; sample < samples; ++sample) {
    const SampleRecord record = files_.samples[number_of(sample)];
    for (Index i = 0; i < record.objects; ++i) {
      const Index found = files_.objects[record.first_object + i].found_class;
      if (rarest == none || counts[found] < counts[rarest]) rarest = found;
    }
    if (sample + 1 == samples || files_.samples[number_of(sample + 1)].picture != record.picture) {
      spool.append_value(Group{sample + 1, std::exchange(rarest, none)});
    }
  }
  const Records<Group> groups(spool);
  Index sample = 0;
  split_by_class(
      groups.size(), none + 1, [&](Index picture) { return groups[picture].rarest; }, fraction, seed,
      [&](Index picture, bool is_held_out) {
        for (const Index end = groups[picture].end; sample < end; ++sample) visit(sample, is_held_out);
      });
}

}  // namespace circlet
