// YOLO: a text file for each picture, with a row for each object.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/limits.h"
#include "data/files/file_format.h"
#include "data/files/sample_folder.h"
#include "data/files/words.h"
#include "data/labelled/label_collector.h"
#include "data/labelled/label_paths.h"
#include "data/labelled/readers.h"
#include "data/labelled/text_files.h"
#include "data/labelled/yolo_set.h"

namespace circlet {
namespace fs = std::filesystem;

namespace {

constexpr double coordinate_slack = 0.01;  // for a tool's rounding

// With "labels" for its last "images", if there is such a folder; else the folder itself.
fs::path folder_of_labels(const fs::path& pictures) {
  fs::path below;
  for (fs::path folder = pictures; folder.has_relative_path(); folder = folder.parent_path()) {
    if (folded_case(folder.filename().native()) == "images") {
      for (const char* name : {"labels", "Labels", "LABELS"}) {
        if (is_folder(folder.parent_path() / name)) return folder.parent_path() / name / below;
      }
      break;
    }
    if (folder.has_filename()) below = folder.filename() / below;
  }
  return pictures;
}

std::vector<std::string_view> fields_of_row(std::string_view row) {
  const char* separators = row.find_first_of(" \t") == row.npos ? "," : " \t";
  std::vector<std::string_view> fields;
  while (!row.empty()) {
    const std::size_t end = std::min(row.find_first_of(separators), row.size());
    if (end > 0) fields.push_back(row.substr(0, row[end - 1] == ',' ? end - 1 : end));
    row.remove_prefix(std::min(end + 1, row.size()));
  }
  return fields;
}

class YoloReader {
 public:
  YoloReader(const LabelLayout& layout, const DataContext& context)
      : source_(layout.root),
        set_(yolo_set(layout, context.purpose, context.warn)),
        collector_(source_, context),
        classes_(set_.classes) {}

  LabelledPictures read() {
    for (const fs::path& source : set_.sources) {
      std::vector<std::size_t> used;  // hashes of the label files
      for_each_picture(source, [&](const std::string& path) {
        const auto file = label_file_of(path);
        if (file) used.push_back(hash_of(*file));
        collector_.add({.path = path,
                        .label_file = file.value_or(""),
                        .is_in_shares = true,
                        .objects = file ? objects_in(*file) : std::vector<DrawnObject>{}});
      });
      if (!collector_.needs_objects()) continue;
      if (is_folder(source)) refuse_labels_without_picture(source, used);
      if (used.empty())
        collector_.faults().add(source, "found no .txt file for its pictures, beside them or in labels/");
    }
    return collector_.finish(classes());
  }

  FoundClasses find_classes() {
    for (const fs::path& source : set_.classes > 0 ? std::vector<fs::path>{} : set_.sources) {
      for_each_picture(source, [&](const std::string& path) {
        if (const auto file = label_file_of(path)) objects_in(*file);
      });
    }
    return classes();
  }

 private:
  static std::size_t hash_of(const fs::path& file) { return fs::hash_value(file.lexically_normal()); }

  FoundClasses classes() const {
    FoundClasses classes{.names = set_.names, .has_names = !set_.names.empty()};
    while (std::ssize(classes.names) < classes_) classes.names.push_back(std::to_string(classes.names.size()));
    classes.order.resize(classes.names.size());
    std::iota(classes.order.begin(), classes.order.end(), 0);
    return classes;
  }

  void for_each_picture(const fs::path& source, const std::function<void(const std::string&)>& visit) {
    if (is_folder(source) || has_image_extension(source.native())) {
      const PathList paths = list_samples(source, SampleKind::Pictures, nullptr);
      for (Index i = 0; i < paths.size(); ++i) visit(paths[i]);
      return;
    }
    std::vector<fs::path> roots{folder_above(source)};
    roots.insert(roots.end(), set_.roots.begin(), set_.roots.end());
    for_each_line(read_text(source), [&](std::string_view line, Index number) {
      if (line.empty() || line.starts_with('#')) return;
      if (std::error_code missing; line.starts_with('/') && fs::exists(line, missing)) return visit(std::string(line));
      if (const auto found = find_under(roots, line)) return visit(*found);
      collector_.faults().add(std::string(line),
                              fmt::format("not found, though line {} of {} lists it", number, source.string()));
    });
  }

  static std::optional<std::string> label_file_of(const fs::path& picture) {
    const fs::path folder = picture.parent_path();
    for (const fs::path& labels : {folder_of_labels(folder), folder}) {
      for (const char* extension : {".txt", ".TXT"}) {
        fs::path file = labels / (picture.stem().native() + extension);
        if (std::error_code missing; fs::exists(file, missing)) return file;
      }
    }
    return std::nullopt;
  }

  // Other text files, such as classes.txt, start with no row.
  void refuse_labels_without_picture(const fs::path& pictures, std::vector<std::size_t>& used) {
    std::ranges::sort(used);
    const fs::path labels = folder_of_labels(pictures);
    if (!is_folder(labels)) return;
    for_each_file_in(labels, [&](const std::string& file) {
      if (extension_of(file) != ".txt" || std::ranges::binary_search(used, hash_of(file))) return;
      const std::string text = read_text(file);
      const std::string_view rows = trimmed(text);
      const auto fields = fields_of_row(rows.substr(0, rows.find_first_of("\r\n")));
      if (fields.size() < 5 || !number_in(fields[1])) return;
      const fs::path picture = pictures / fs::path(file).lexically_relative(labels).replace_extension(".*");
      collector_.faults().add(file, fmt::format("its picture {} is not found", picture.string()));
    });
  }

  std::vector<DrawnObject> objects_in(const std::string& file) {
    std::vector<DrawnObject> objects;
    std::string text;
    try {
      text = read_text(file);
    } catch (const Error& error) {
      if (collector_.needs_objects()) collector_.faults().add(file, error);
    }
    for_each_line(text, [&](std::string_view line, Index number) {
      const std::string_view row = line.substr(0, line.find('#'));
      if (row.empty()) return;
      const std::string place = fmt::format("line {}", number);
      try {
        const std::vector<std::string_view> fields = fields_of_row(row);
        objects.push_back({.box = box_of(fields), .found_class = class_of(fields[0]), .place = place});
      } catch (const Error& error) {
        collector_.refuse_object(file, place, error.message().text());
      }
    });
    return objects;
  }

  int class_of(std::string_view field) {
    const Index of_model = collector_.context().reads_targets ? collector_.context().detector_classes : 0;
    const Index limit = set_.classes > 0 ? set_.classes : of_model > 0 ? of_model : limits::classes;
    const double value = number_in(field).value_or(-1);
    if (value < 0 || value >= static_cast<double>(limit) || value != std::trunc(value)) {
      fail(Code::BadData, "expected a class from 0 to {}, found {}", limit - 1, in_quotes(field));
    }
    classes_ = std::max(classes_, static_cast<Index>(value) + 1);
    return static_cast<int>(value);
  }

  // After the class: a centre and a size, perhaps with a score or a pose's points; or the corners of a polygon.
  Box box_of(std::span<const std::string_view> fields) const {
    const Index count = std::ssize(fields) - 1;
    const bool is_box = count == 4 || count == 5 || count == 4 + set_.point_numbers;
    if (!is_box && (count < 6 || count % 2 != 0)) {
      fail(Code::BadData, "expected a class, then x, y, width and height or a polygon's corners, found {} values",
           fields.size());
    }
    std::vector<double> values;
    for (const std::string_view field : fields.subspan(1, is_box ? 4 : count)) {
      const auto value = number_in(field);
      if (!value) fail(Code::BadData, "expected a number, found {}", in_quotes(field));
      if (*value < -coordinate_slack || *value > 1 + coordinate_slack) {
        fail(Code::BadData, "expected coordinates from 0 to 1, found {}{}", field,
             *value > 2 ? "; divide pixels by the picture's width and height" : "");
      }
      values.push_back(*value);
    }
    const double x = values[0], y = values[1];
    if (is_box) return {x - values[2] / 2, y - values[3] / 2, x + values[2] / 2, y + values[3] / 2};
    Box box{x, y, x, y};
    for (std::size_t i = 2; i < values.size(); i += 2) box = widened_to(box, values[i], values[i + 1]);
    return box;
  }

  std::string source_;
  YoloSet set_;
  LabelCollector collector_;
  Index classes_;
};

}  // namespace

LabelledPictures read_yolo(const LabelLayout& layout, const DataContext& context) {
  return YoloReader(layout, context).read();
}

FoundClasses yolo_classes(const LabelLayout& layout) {
  const DataContext context;
  return YoloReader(layout, context).find_classes();
}

}  // namespace circlet
