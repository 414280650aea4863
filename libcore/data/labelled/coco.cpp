// COCO: one JSON file, whose annotations name their pictures by id. Both lists are sorted by that, and then merged.
#include <algorithm>
#include <cmath>

#include "data/files/mix.h"
#include "data/files/words.h"
#include "data/labelled/coco_categories.h"
#include "data/labelled/label_collector.h"
#include "data/labelled/label_paths.h"
#include "data/labelled/readers.h"
#include "data/labelled/record_sorter.h"

namespace circlet {
namespace fs = std::filesystem;

namespace {

struct CocoImage {
  Index key = 0;
  Index position = 0;
  double width = 0, height = 0;
};

struct CocoAnnotation {
  Index key = 0;  // of its picture
  Index position = 0;
  Box box;
  Index first_point = 0;
  std::int32_t category = 0, is_crowd = 0;
};

// A numeral's value, or else a negative hash.
Index key_of_id(const std::string& id) {
  if (const auto value = as_numeral(id)) return *value;
  std::uint64_t hash = 0;
  for (const char c : id) hash = mix_bits(hash + golden_ratio + static_cast<unsigned char>(c));
  return -1 - static_cast<Index>(hash >> 1);
}

// Where exports keep their pictures. For annotations/instances_val2017.json, the part is "val2017".
std::vector<fs::path> coco_picture_folders(const fs::path& file, const std::optional<std::string>& images,
                                           DataPurpose purpose) {
  const std::string stem = file.stem(), part = stem.substr(stem.rfind('_') + 1);
  const fs::path beside = folder_above(file), above = folder_above(beside);
  std::vector<fs::path> folders{beside, beside / part, beside / "images" / part, beside / "images", beside / "data"};
  if (folded_case(beside.filename().native()) == "annotations" || beside == ".") {
    folders.insert(folders.end(), {above / "images" / part, above / part, above / "images"});
  }
  // The folder is the training pictures', whose names the validation pictures may well repeat.
  if (images && purpose != DataPurpose::Validation) folders.clear();
  if (images) folders.insert(folders.end(), {fs::path(*images) / part, *images});
  if (images && !is_folder(*images)) fail(Code::BadData, "@images: expected a folder, found none at {}", *images);
  std::erase_if(folders, [](const fs::path& folder) { return !is_folder(folder); });
  return folders;
}

class CocoReader {
 public:
  CocoReader(const std::string& path, const std::optional<std::string>& images, bool crops, const DataContext& context)
      : path_(path),
        folders_(coco_picture_folders(path, images, context.purpose)),
        takes_absolute_paths_(!images),
        crops_(crops),
        collector_(path, context),
        categories_(path),
        images_(path),
        annotations_(path),
        points_(path) {}

  void note(const CocoEntry& entry) {
    if (entry.list == CocoEntry::List::Categories) categories_.note(entry);
    if (entry.list == CocoEntry::List::Annotations) note_annotation(entry);
    if (entry.list != CocoEntry::List::Images) return;
    if (entry.id.empty() || entry.name.empty()) {
      return collector_.faults().add(path_, fmt::format("images[{}]: expected an id and a file_name", entry.position));
    }
    names_.add(entry.name);
    images_.add({key_of_id(entry.id), pictures_++, entry.width, entry.height});
  }

  LabelledPictures finish() {
    if (crops_) collector_.crop_objects(point_names());
    const PathList names = names_.finish();
    const Records<Keypoint> points(points_);
    images_.sort();
    annotations_.sort();
    Index missing = 0;
    while (!images_.empty()) {
      const CocoImage image = images_.take();
      const std::string name = names[image.position];
      while (!images_.empty() && images_.front().key == image.key) {
        const std::string other = names[images_.take().position];
        if (other != name) collector_.faults().add(path_, fmt::format("{} and {} have the same id", name, other));
      }
      refuse_annotations_below(image.key);
      DrawnPicture picture{
          .label_file = path_, .width = image.width, .height = image.height, .id = image.key, .drops_repeats = false};
      while (!annotations_.empty() && annotations_.front().key == image.key) {
        add_object(annotations_.take(), points, picture);
      }
      if (crops_ && picture.objects.empty()) continue;
      if (const auto found = find_picture(name)) {
        picture.path = *found;
        collector_.add(std::move(picture));
      } else {
        collector_.faults().add(name, fmt::format("not found, though {} lists it", path_));
        ++missing;
      }
    }
    if (missing > 0 && missing == pictures_) {
      fail(Code::BadData, "{}: found none of its {} pictures, such as {}; give their folder with @images", path_,
           pictures_, names[0]);
    }
    refuse_annotations_below(std::nullopt);
    return collector_.finish(categories_.classes());
  }

 private:
  static std::string place_of(Index position) { return fmt::format("annotations[{}]", position); }

  // Under `crops_`, the collector does not know yet that it needs the objects.
  void refuse(Index position, const std::string& cause) {
    if (crops_ || collector_.needs_objects()) collector_.faults().add(path_, place_of(position) + ": " + cause);
  }

  void note_annotation(const CocoEntry& entry) {
    const int category = categories_.note(entry);
    if (crops_ && (entry.keypoints.empty() || entry.is_crowd)) return;
    if (entry.image_id.empty() || entry.category_id.empty()) {
      return refuse(entry.position, "expected an image_id and a category_id");
    }
    std::optional<Box> box = entry.outline;
    const Index first_point = points_.size() / Index{sizeof(Keypoint)};
    if (crops_ && !note_points(entry, category, box)) return;
    const std::vector<double>& given = entry.bbox;
    if (given.size() == 4 && std::ranges::all_of(given, [](double value) { return std::isfinite(value); })) {
      box = Box{given[0], given[1], given[0] + given[2], given[1] + given[3]};
    } else if (!given.empty() || !box) {
      return refuse(entry.position, "expected a bbox of four numbers: x, y, width and height");
    }
    annotations_.add({key_of_id(entry.image_id), entry.position, *box, first_point, category, entry.is_crowd});
  }

  // Widens `bounds` to those that count.
  bool note_points(const CocoEntry& entry, int category, std::optional<Box>& bounds) {
    const std::vector<double>& numbers = entry.keypoints;
    if (keypoints_ == 0 && numbers.size() % 3 == 0) {
      keypoints_ = std::ssize(numbers) / 3;
      category_with_points_ = category;
    }
    if (std::ssize(numbers) != 3 * keypoints_) {
      refuse(entry.position,
             fmt::format("expected x, y and visibility for each {}, found {} numbers",
                         keypoints_ > 0 ? fmt::format("of {} keypoints", keypoints_) : "keypoint", numbers.size()));
      return false;
    }
    for (std::size_t i = 0; i < numbers.size(); i += 3) {
      const double x = numbers[i], y = numbers[i + 1];
      if (!(numbers[i + 2] > 0)) {
        points_.append_value(Keypoint{});
        continue;
      }
      if (!(std::abs(x) + std::abs(y) < 1e9)) {
        refuse(entry.position, fmt::format("keypoint {} is visible, and has no place", i / 3));
        return false;
      }
      points_.append_value(Keypoint{static_cast<float>(x), static_cast<float>(y), 1});
      bounds = widened_to(bounds.value_or(Box{x, y, x, y}), x, y);
    }
    return true;
  }

  std::vector<std::string> point_names() const {
    std::vector<std::string> names;
    if (keypoints_ > 0) names = categories_[category_with_points_].point_names;
    if (std::ssize(names) != keypoints_) names.assign(keypoints_, "");
    return names;
  }

  void add_object(const CocoAnnotation& annotation, const Records<Keypoint>& points, DrawnPicture& picture) {
    if (const auto& category = categories_[annotation.category]; !category.is_listed) {
      return refuse(annotation.position, fmt::format("no category has the id {}", category.id));
    }
    DrawnObject& object = picture.objects.emplace_back(
        DrawnObject{annotation.box, annotation.category, annotation.is_crowd != 0, place_of(annotation.position)});
    object.points.resize(keypoints_);
    points.read(annotation.first_point, object.points);
  }

  void refuse_annotations_below(std::optional<Index> key) {
    while (!annotations_.empty() && (!key || annotations_.front().key < *key)) {
      const CocoAnnotation stray = annotations_.take();
      refuse(stray.position,
             stray.key < 0 ? "no image has its image_id" : fmt::format("no image has the id {}", stray.key));
    }
  }

  std::optional<std::string> find_picture(const std::string& name) const {
    std::error_code missing;
    const bool is_there = name.starts_with('/') && fs::exists(name, missing);
    if (is_there && takes_absolute_paths_) return name;
    const auto found = find_under(folders_, name);
    return found || !is_there ? found : name;
  }

  const std::string& path_;
  std::vector<fs::path> folders_;
  bool takes_absolute_paths_, crops_;
  LabelCollector collector_;
  CocoCategories categories_;
  PathList::Builder names_;
  RecordSorter<CocoImage> images_;
  RecordSorter<CocoAnnotation> annotations_;
  Spool points_;
  Index pictures_ = 0, keypoints_ = 0;
  int category_with_points_ = 0;
};

}  // namespace

LabelledPictures read_coco(const std::string& path, const ByteSource& utf8, const std::optional<std::string>& images,
                           bool crops, const DataContext& context) {
  CocoReader reader(path, images, crops, context);
  for_each_coco_entry(path, utf8, [&](const CocoEntry& entry) {
    reader.note(entry);
    return true;
  });
  return reader.finish();
}

std::map<Index, std::string> coco_text_ids(const std::string& path, const ByteSource& utf8) {
  std::map<Index, std::string> ids;
  bool has_seen_images = false;
  for_each_coco_entry(path, utf8, [&](const CocoEntry& entry) {
    if (entry.list != CocoEntry::List::Images) return !has_seen_images;
    has_seen_images = true;
    if (entry.has_text_id) ids.emplace(key_of_id(entry.id), entry.id);
    return true;
  });
  return ids;
}

FoundClasses coco_classes(const std::string& path, const ByteSource& utf8) {
  CocoCategories categories(path);
  for_each_coco_entry(path, utf8, [&](const CocoEntry& entry) {
    if (entry.list != CocoEntry::List::Images) categories.note(entry);
    return true;
  });
  return categories.classes();
}

}  // namespace circlet
