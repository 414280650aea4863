#include "data/labelled/label_collector.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "data/images/image_decoding.h"
#include "data/images/image_file.h"
#include "data/labelled/mirrored_points.h"

namespace circlet {
namespace {

constexpr double crop_margin = 1.25;

// Up to the rounding of either side.
bool has_proportions_of(double width, double height, const ImageLayout& size) {
  const auto across = static_cast<double>(size.width), down = static_cast<double>(size.height);
  return std::abs(width * down - height * across) <= std::max({width, height, across, down});
}

bool all_lie_within(const std::vector<DrawnObject>& objects, double width, double height) {
  return std::ranges::all_of(objects, [&](const DrawnObject& object) {
    return object.box.right <= 1.01 * width + 1 && object.box.bottom <= 1.01 * height + 1;
  });
}

// A square in pixels.
Box crop_about(const Box& box, Index width, Index height) {
  const auto across = static_cast<double>(width), down = static_cast<double>(height);
  const double half = crop_margin * std::max(box.width() * across, box.height() * down) / 2;
  const double x = (box.left + box.right) / 2, y = (box.top + box.bottom) / 2;
  return {x - half / across, y - half / down, x + half / across, y + half / down};
}

auto as_tuple(const DrawnObject& object) {
  return std::tie(object.box.top, object.box.left, object.box.bottom, object.box.right, object.found_class,
                  object.is_crowd);
}

}  // namespace

void LabelCollector::refuse_object(const std::string& file, const std::string& place, const std::string& cause) {
  if (needs_objects()) faults_.add(file, place + ": " + cause);
}

void LabelCollector::crop_objects(const std::vector<std::string>& point_names) {
  result_.keypoints = std::ssize(point_names);
  result_.mirrored_points = mirrored_points(point_names);
}

void LabelCollector::add(DrawnPicture picture) {
  ImageLayout size;
  int orientation = 1;
  try {
    const ImageFile file(picture.path);
    size = file.size();
    orientation = file.orientation();
  } catch (const Error& error) {
    return faults_.add(picture.path, error.message().text());
  }
  if (!picture.is_in_shares && !convert_to_shares(picture, size, orientation)) picture.objects.clear();
  keep_sound_objects(picture);
  const SampleRecord sample{.width = size.width,
                            .height = size.height,
                            .id = picture.id.value_or(0),
                            .has_id = picture.id ? 1 : 0,
                            .picture = result_.pictures,
                            .first_object = objects_.size() / Index{sizeof(ObjectRecord)},
                            .objects = std::ssize(picture.objects)};
  if (result_.keypoints > 0) return add_crops(picture, sample);
  for (const DrawnObject& object : picture.objects) add_object(object);
  paths_.add(picture.path);
  samples_.append_value(sample);
  result_.most_objects = std::max(result_.most_objects, sample.objects);
  ++result_.pictures;
}

// The size in the label file tells what the labelling tool showed: the picture upright, as stored, or at another scale.
bool LabelCollector::convert_to_shares(DrawnPicture& picture, const ImageLayout& size, int orientation) {
  if (picture.objects.empty()) return true;
  const auto real_width = static_cast<double>(size.width), real_height = static_cast<double>(size.height);
  const bool has_size = picture.width > 0 && picture.height > 0;
  double width = has_size ? picture.width : real_width, height = has_size ? picture.height : real_height;
  int turn = 1;
  if (width != real_width || height != real_height) {
    const std::string sizes = fmt::format("the labels are for {} by {} pixels, and {} has {} by {}", width, height,
                                          picture.path, size.width, size.height);
    if (swaps_axes(orientation) && width == real_height && height == real_width) {
      // Some tools show the picture upright, and still write its stored size.
      if (all_lie_within(picture.objects, width, height)) turn = orientation;
      if (turn == 1) std::swap(width, height);
      faults_.note(turn == 1 ? "upright" : "turned", picture.label_file,
                   fmt::format("{} once its EXIF data has turned it; {}", sizes,
                               turn == 1 ? "they fit only the upright picture" : "they are turned with it"));
    } else if (has_proportions_of(width, height, size)) {
      faults_.note("scaled", picture.label_file, sizes + "; they are scaled to it");
    } else {
      if (needs_objects()) faults_.add(picture.label_file, sizes + "; it was turned, cut or stretched since");
      return false;
    }
  }
  for (DrawnObject& object : picture.objects) {
    const Box box = object.box;
    object.box = turned_upright({box.left / width, box.top / height, box.right / width, box.bottom / height}, turn);
    for (Keypoint& point : object.points) {
      const double x = point.x / width, y = point.y / height;
      const Box upright = turned_upright({x, y, x, y}, turn);
      point = {static_cast<float>(upright.left), static_cast<float>(upright.top), point.counts};
    }
  }
  return true;
}

// In an order of their own, so that every format gives the same.
void LabelCollector::keep_sound_objects(DrawnPicture& picture) {
  std::erase_if(picture.objects, [&](const DrawnObject& object) {
    const Box& box = object.box;
    if (box.width() < 0 || box.height() < 0) {
      refuse_object(picture.label_file, object.place,
                    fmt::format("the box is inverted: its {} is negative", box.width() < 0 ? "width" : "height"));
      return true;
    }
    const bool is_near = box.left >= -1 && box.top >= -1 && box.right <= 2 && box.bottom <= 2;
    if (!is_near || box.left > 1 || box.top > 1 || box.right < 0 || box.bottom < 0) {
      refuse_object(picture.label_file, object.place, "the box lies far beyond " + picture.path);
      return true;
    }
    const Box seen = intersection(box, whole_picture);
    if (result_.keypoints > 0 ? seen.width() > 0 || seen.height() > 0 : seen.area() > 0) return false;
    faults_.note("empty", picture.label_file, object.place + ": skipped a box without an area");
    return true;
  });
  std::ranges::stable_sort(picture.objects, {}, as_tuple);
  if (!picture.drops_repeats) return;
  const auto repeats = std::ranges::unique(picture.objects, {}, as_tuple);
  if (!repeats.empty()) faults_.note("repeat", picture.label_file, "skipped a box that is there twice");
  picture.objects.erase(repeats.begin(), repeats.end());
}

void LabelCollector::add_crops(const DrawnPicture& picture, SampleRecord sample) {
  if (picture.objects.empty()) return;
  for (const DrawnObject& object : picture.objects) {
    const Box window = crop_about(object.box, sample.width, sample.height);
    sample.crop.least_share = std::min({sample.crop.least_share, window.width(), window.height()});
  }
  sample.objects = result_.most_objects = 1;
  for (const DrawnObject& object : picture.objects) {
    const Box window = sample.crop.window = crop_about(object.box, sample.width, sample.height);
    for (const Keypoint& point : object.points) {
      const Keypoint in_crop{static_cast<float>((point.x - window.left) / window.width()),
                             static_cast<float>((point.y - window.top) / window.height()), 1};
      points_.append_value(point.counts > 0 ? in_crop : Keypoint{});
    }
    add_object(object);
    paths_.add(picture.path);
    samples_.append_value(sample);
    ++sample.first_object;
  }
  ++result_.pictures;
}

void LabelCollector::add_object(const DrawnObject& object) {
  objects_.append_value(ObjectRecord{intersection(object.box, whole_picture), object.found_class, object.is_crowd});
  if (object.found_class >= std::ssize(objects_of_class_)) objects_of_class_.resize(object.found_class + 1);
  ++objects_of_class_[object.found_class];
}

// Only decoding shows that a picture is cut short, and the next run should find nothing new.
void LabelCollector::report_faults() {
  const PathList paths = paths_.finish();
  for (const auto& [image, fault] : undecodable_images(paths, context_)) faults_.add(paths[image], Error(fault));
  faults_.report(source_);
}

LabelledPictures LabelCollector::finish(FoundClasses classes) {
  if (!faults_.empty()) report_faults();
  if (result_.pictures == 0) {
    fail(Code::BadData, "{}: expected {}, found none", source_, result_.keypoints > 0 ? "objects" : "pictures");
  }
  if (needs_objects()) faults_.warn_of_notes(context_.warn);
  if (needs_objects() && objects_.size() == 0 && context_.purpose == DataPurpose::Training) {
    fail(Code::BadData, "{}: expected boxes to train on, found none in {} pictures", source_, result_.pictures);
  }
  result_.paths = paths_.finish();
  result_.samples = Records<SampleRecord>(samples_);
  result_.objects = Records<ObjectRecord>(objects_);
  result_.points = Records<Keypoint>(points_);
  result_.classes = std::move(classes);
  result_.classes.objects = std::move(objects_of_class_);
  result_.classes.objects.resize(result_.classes.names.size());
  return std::move(result_);
}

}  // namespace circlet
