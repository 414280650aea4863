// Pascal VOC: an XML file for each picture.
#include <algorithm>
#include <array>
#include <map>
#include <pugixml.hpp>
#include <set>

#include "data/files/file_format.h"
#include "data/files/sample_folder.h"
#include "data/files/split_folder.h"
#include "data/files/words.h"
#include "data/labelled/label_collector.h"
#include "data/labelled/label_paths.h"
#include "data/labelled/readers.h"
#include "data/labelled/text_files.h"

namespace circlet {
namespace fs = std::filesystem;

namespace {

std::string comparable(const fs::path& name) { return folded_case(composed(name)); }

// The pictures of a folder by their stems, at 16 bytes each.
class PicturesByStem {
 public:
  explicit PicturesByStem(const fs::path& folder) : paths_(list_samples(folder, SampleKind::Pictures, nullptr)) {
    for (Index i = 0; i < paths_.size(); ++i) hashes_.emplace_back(hash_of(paths_[i]), i);
    std::ranges::sort(hashes_);
  }

  const PathList& paths() const { return paths_; }

  // Those with the stem of `wanted` that are most like it: in their folder, their spelling and then their extension.
  std::vector<Index> most_like(const fs::path& wanted) const {
    std::vector<Index> best;
    std::array<bool, 3> best_likeness{};
    for (const auto& [hash, number] : std::ranges::equal_range(hashes_, hash_of(wanted), {}, &Entry::first)) {
      const fs::path path = paths_[number];
      if (comparable(path.stem()) != comparable(wanted.stem())) continue;
      const std::array likeness{path.parent_path().lexically_normal() == wanted.parent_path().lexically_normal(),
                                path.stem() == wanted.stem(),
                                extension_of(path.native()) == extension_of(wanted.native())};
      if (likeness > best_likeness) best.clear();
      best_likeness = std::max(likeness, best_likeness);
      if (likeness == best_likeness) best.push_back(number);
    }
    return best;
  }

 private:
  using Entry = std::pair<std::size_t, Index>;

  static std::size_t hash_of(const fs::path& path) { return std::hash<std::string>{}(comparable(path.stem())); }

  PathList paths_;
  std::vector<Entry> hashes_;
};

std::string_view text_of(const pugi::xml_node& node, const char* child) {
  return trimmed(node.child(child).text().get());
}

// Throws Error, which names the file.
void load_voc_file(const std::string& path, pugi::xml_document& document) {
  const auto bytes = open_bytes(path);
  const std::string text = first_bytes(*bytes, bytes->size());
  if (const pugi::xml_parse_result result = document.load_buffer(text.data(), text.size()); !result) {
    const auto end = text.begin() + std::min(result.offset, std::ssize(text));
    fail(Code::BadData, "{}: line {}: expected XML: {}", path, 1 + std::count(text.begin(), end, '\n'),
         result.description());
  }
}

// The stems in the list of ImageSets/Main that suits the purpose, if there are lists for several.
std::optional<std::set<std::string>> listed_stems(const fs::path& root, DataPurpose purpose, const Warn& warn) {
  const fs::path folder = root / "ImageSets" / "Main";
  std::vector<std::string> lists;
  for (const char* name : {"train.txt", "val.txt", "validation.txt", "test.txt"}) {
    const auto list = entry_named(folder, {name});
    if (list && first_printed(read_text(*list)) != 0) lists.push_back(list->filename());
  }
  if (lists.size() < 2) return std::nullopt;
  std::set<std::string> stems;
  for_each_line(read_text(part_among(folder, lists, purpose, warn)), [&](std::string_view line, Index) {
    const fs::path name = portable_path(line).filename();
    stems.insert(comparable(has_image_extension(line) ? name.stem() : name));
  });
  return stems;
}

class VocReader {
 public:
  VocReader(const LabelLayout& layout, const DataContext& context)
      : layout_(layout),
        collector_(layout.root, context),
        stems_(listed_stems(layout.root, context.purpose, context.warn)) {}

  // Calls visit(path, annotation) for each file that can be read.
  template <class Visit>
  void for_each_file(const Visit& visit) {
    for_each_file_in(layout_.labels, [&](const std::string& path) {
      if (extension_of(path) != ".xml" || !is_wanted(path)) return;
      pugi::xml_document document;
      try {
        load_voc_file(path, document);
      } catch (const Error& error) {
        if (collector_.needs_objects()) collector_.faults().add(path, error);
        return;
      }
      if (const pugi::xml_node annotation = document.child("annotation")) return visit(path, annotation);
      collector_.faults().note("other", path, "skipped, since it has no <annotation>");
    });
  }

  // Only those directly below the annotation: a <part> of an object is none.
  std::vector<DrawnObject> objects_of(const std::string& path, const pugi::xml_node& annotation) {
    std::vector<DrawnObject> objects;
    for (int number = 1; const pugi::xml_node& object : annotation.children("object")) {
      const std::string place = fmt::format("object {}", number++), name(text_of(object, "name"));
      const auto [found, is_new] = position_of_.try_emplace(name, -1);
      if (is_new && !name.empty() && is_utf8(name)) found->second = position_of_composed(composed(name));
      if (found->second < 0) {
        collector_.refuse_object(path, place,
                                 name.empty() ? "expected a <name>" : "its <name> is not UTF-8; save it so");
      } else if (const auto box = box_of(path, place, object)) {
        const std::string difficult = folded_case(text_of(object, "difficult"));
        objects.push_back({*box, found->second, difficult == "1" || difficult == "true", place});
      }
    }
    return objects;
  }

  FoundClasses classes() const {
    FoundClasses classes{.names = names_, .are_listed = false};
    for (const auto& [name, position] : composed_names_) classes.order.push_back(position);
    return classes;
  }

  LabelledPictures read() {
    const PicturesByStem pictures(layout_.pictures);
    std::vector<bool> is_labelled(pictures.paths().size());
    const auto add = [&](const std::string& path, const pugi::xml_node& annotation) {
      std::vector<DrawnObject> objects = objects_of(path, annotation);
      const auto number = find_picture(pictures, path, portable_path(text_of(annotation, "filename")).filename());
      if (!number) return;
      if (is_labelled[*number])
        return collector_.faults().add(path, "another file labels " + pictures.paths()[*number]);
      is_labelled[*number] = true;
      const pugi::xml_node size = annotation.child("size");
      collector_.add({.path = pictures.paths()[*number],
                      .label_file = path,
                      .width = number_in(text_of(size, "width")).value_or(0),
                      .height = number_in(text_of(size, "height")).value_or(0),
                      .objects = std::move(objects)});
    };
    for_each_file(add);
    for (Index number = 0; number < pictures.paths().size(); ++number) {
      if (is_labelled[number]) continue;
      const std::string path = pictures.paths()[number];
      if (!is_wanted(path)) continue;
      collector_.faults().note("unlabelled", path, "has no XML file, and so no objects");
      collector_.add({.path = path});
    }
    return collector_.finish(classes());
  }

 private:
  bool is_wanted(const fs::path& file) const { return !stems_ || stems_->contains(comparable(file.stem())); }

  int position_of_composed(const std::string& name) {
    const auto [found, is_new] = composed_names_.try_emplace(name, static_cast<int>(names_.size()));
    if (is_new) names_.push_back(name);
    return found->second;
  }

  // Corners count from 1, and both lie within the box.
  std::optional<Box> box_of(const std::string& path, const std::string& place, const pugi::xml_node& object) {
    constexpr std::array names{"xmin", "ymin", "xmax", "ymax"};
    std::array<double, 4> corners{};
    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::string_view text = text_of(object.child("bndbox"), names[i]);
      const auto value = number_in(text);
      corners[i] = value.value_or(0);
      if (!value) {
        collector_.refuse_object(path, place,
                                 fmt::format("expected a number in <bndbox>'s <{}>, found {}", names[i],
                                             text.empty() ? "none" : in_quotes(text)));
        return std::nullopt;
      }
      if (i >= 2 && corners[i] < corners[i - 2]) {
        collector_.refuse_object(path, place,
                                 fmt::format("the box is inverted: {} is {}, and {} is {}", names[i - 2],
                                             corners[i - 2], names[i], corners[i]));
        return std::nullopt;
      }
    }
    return Box{corners[0] - 1, corners[1] - 1, corners[2], corners[3]};
  }

  // Files are renamed in pairs, so the XML file's own name counts for more than the one within.
  std::optional<Index> find_picture(const PicturesByStem& pictures, const fs::path& file, const fs::path& named) {
    fs::path twin = layout_.pictures / file.lexically_relative(layout_.labels);
    twin.replace_extension(has_image_extension(named.native()) ? named.extension() : ".jpg");
    std::vector<Index> found = pictures.most_like(twin);
    if (found.empty() && has_image_extension(named.native())) found = pictures.most_like(twin.parent_path() / named);
    if (found.size() == 1) return found[0];
    if (found.empty()) {
      collector_.faults().add(file, fmt::format("its picture {} is not found", twin.string()));
    } else {
      collector_.faults().add(file, fmt::format("its picture may be {} or {}; rename one", pictures.paths()[found[0]],
                                                pictures.paths()[found[1]]));
    }
    return std::nullopt;
  }

  const LabelLayout& layout_;
  LabelCollector collector_;
  std::optional<std::set<std::string>> stems_;
  std::vector<std::string> names_;
  std::map<std::string, int> composed_names_;
  std::map<std::string, int> position_of_;  // as spelled; -1 for one that is refused
};

}  // namespace

LabelledPictures read_voc(const LabelLayout& layout, const DataContext& context) {
  return VocReader(layout, context).read();
}

FoundClasses voc_classes(const LabelLayout& layout) {
  const DataContext context;
  VocReader reader(layout, context);
  reader.for_each_file(
      [&](const std::string& path, const pugi::xml_node& annotation) { reader.objects_of(path, annotation); });
  FoundClasses classes = reader.classes();
  // Reading everything says why there are none.
  return classes.names.empty() ? read_voc(layout, context).classes : classes;
}

}  // namespace circlet
