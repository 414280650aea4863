#include "data/images/image_folder.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "data/files/odd_data.h"
#include "data/files/words.h"
#include "data/images/image_file.h"

namespace circlet {
namespace {

namespace fs = std::filesystem;

bool is_left_by_a_system(const std::string& name) {
  constexpr std::array names{"thumbs.db", "desktop.ini", "__macosx",     "@eadir",
                             "icon\r",    "lost+found",  "$recycle.bin", "system volume information"};
  return name.starts_with('.') || name.ends_with(":Zone.Identifier") ||
         std::ranges::count(names, folded_case(name)) > 0;
}

struct FolderListing {
  std::vector<std::string> files, folders;
};

// Follows links. One that leads nowhere counts as a file, to be reported with the unreadable ones.
FolderListing list_folder(const fs::path& folder) {
  FolderListing listing;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::string name = entry->path().filename();
    std::error_code dangling;
    if (is_left_by_a_system(name) || entry->is_other(dangling)) continue;
    (entry->is_directory(dangling) ? listing.folders : listing.files).push_back(std::move(name));
  }
  if (error) fail(Code::Io, "cannot read the folder {}: {}", folder.string(), error.message());
  std::ranges::sort(listing.files);
  std::ranges::sort(listing.folders);
  return listing;
}

// Visits the folder's own files first, and skips a link to one of `ancestors`. Returns how many of its own files and
// of those below it the visitor took.
std::pair<Index, Index> walk_folder(const fs::path& folder, std::vector<fs::path>& ancestors,
                                    const std::function<bool(const std::string&)>& take) {
  const FolderListing listing = list_folder(folder);
  Index own = 0, below = 0;
  for (const std::string& name : listing.files) own += take(folder / name) ? 1 : 0;
  ancestors.push_back(folder);
  for (const std::string& name : listing.folders) {
    std::error_code unreadable;
    const auto leads_to = [&](const fs::path& above) { return fs::equivalent(above, folder / name, unreadable); };
    if (std::ranges::any_of(ancestors, leads_to)) continue;
    const auto [there, deeper] = walk_folder(folder / name, ancestors, take);
    below += there + deeper;
  }
  ancestors.pop_back();
  return {own, below};
}

class ImageFinder {
 public:
  explicit ImageFinder(fs::path root) : ancestors_{std::move(root)} {}

  struct Found {
    Index images = 0;
    Index in_subfolders = 0;
  };

  Found add_folder(const fs::path& folder) {
    const auto [own, below] = walk_folder(folder, ancestors_, [&](const std::string& path) { return add_file(path); });
    return {own + below, below};
  }

  PathList finish(const Warn& warn) {
    PathList paths = paths_.finish();
    if (paths.size() == 0) {
      fail(Code::BadData, "{}: expected images, found {}", ancestors_[0].string(),
           skipped_ > 0 ? "only other files, such as " + first_skipped_ : "none");
    }
    if (skipped_ > 0)
      warn_of_odd_data(warn, "skipped {}, which is not an image{}", first_skipped_, and_more(skipped_ - 1));
    return paths;
  }

 private:
  bool add_file(const std::string& path) {
    const bool is_image = is_meant_as_image(path);
    if (is_image) paths_.add(path);
    if (!is_image && skipped_++ == 0) first_skipped_ = path;
    return is_image;
  }

  std::vector<fs::path> ancestors_;
  PathList::Builder paths_;
  Index skipped_ = 0;
  std::string first_skipped_;
};

void warn_of_images_without_class(const fs::path& folder, const Warn& warn) {
  std::vector<std::string> names = list_folder(folder).files;
  std::erase_if(names, [&](const std::string& name) { return !is_meant_as_image(folder / name); });
  if (names.empty()) return;
  warn_of_odd_data(warn, "skipped {}, which is in no class's subfolder{}", (folder / names[0]).string(),
                   and_more(std::ssize(names) - 1));
}

}  // namespace

std::vector<std::string> subfolders_of(const std::string& folder) { return list_folder(folder).folders; }

void for_each_file_in(const std::string& folder, const std::function<void(const std::string&)>& visit) {
  std::vector<fs::path> ancestors;
  walk_folder(folder, ancestors, [&](const std::string& path) {
    visit(path);
    return true;
  });
}

std::vector<std::string> class_folders(const std::string& folder) {
  std::vector<std::string> names = subfolders_of(folder);
  if (names.empty()) {
    fail(Code::BadData, "{}: expected a subfolder of images for each class, found no subfolder", folder);
  }
  return names;
}

LabelledImages list_images_by_class(const std::string& folder, std::span<const std::string> classes, const Warn& warn) {
  ImageFinder finder(folder);
  Spool labels("the labels of " + folder);
  std::vector<std::string> empty_classes;
  bool all_are_nested = true;
  for (Index label = 0; label < std::ssize(classes); ++label) {
    const auto [images, in_subfolders] = finder.add_folder(fs::path(folder) / classes[label]);
    for (Index i = 0; i < images; ++i) labels.append_value(label);
    if (images == 0) empty_classes.push_back(classes[label]);
    all_are_nested = all_are_nested && images == in_subfolders;
  }
  const PathList paths = finder.finish(warn);
  warn_of_images_without_class(folder, warn);
  if (!empty_classes.empty()) warn_of_odd_data(warn, "{}: no images for {}", folder, list_some(empty_classes));
  if (all_are_nested && classes.size() == 1 && subfolders_of(fs::path(folder) / classes[0]).size() > 1) {
    fail(Code::BadData, "{}: expected a subfolder for each class, found only {}, which holds several; give that folder",
         folder, in_quotes(classes[0]));
  }
  if (all_are_nested) {
    warn_of_odd_data(warn,
                     "{}: the classes are {}, but all images lie deeper; if the classes do too, give their folder",
                     folder, list_some(classes));
  }
  return {paths, {.name = folder, .type = TensorType::Int64, .shape = {paths.size()}, .bytes = labels.finish()}};
}

PathList list_images(const std::string& path, const Warn& warn) {
  if (std::error_code missing; !fs::is_directory(path, missing)) {
    PathList::Builder one;
    one.add(path);
    return one.finish();
  }
  ImageFinder finder(path);
  finder.add_folder(path);
  return finder.finish(warn);
}

}  // namespace circlet
