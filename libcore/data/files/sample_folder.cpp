#include "data/files/sample_folder.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "data/files/file_format.h"
#include "data/files/odd_data.h"
#include "data/files/words.h"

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

bool has_table_extension(const std::string& path) {
  const std::string extension = extension_of(path);
  return extension == ".csv" || extension == ".tsv";
}

struct KindOfFile {
  std::string_view one, several;
  bool (*matches)(const std::string& path);
};

KindOfFile file_of_kind(SampleKind kind) {
  if (kind == SampleKind::Pictures) return {"an image", "images", is_meant_as_image};
  if (kind == SampleKind::Logs) return {"a log", "logs", may_be_log};
  return {"a clip", "clips", [](const std::string& path) { return has_clip_extension(path); }};
}

class KindCensus {
 public:
  // A folder's own files count only if those below it tell nothing: beside class folders lie lists and notes.
  void visit(const fs::path& folder, int depth) {
    const FolderListing listing = list_folder(folder);
    const Index before = pictures_ + clips_;
    const Index tables_before = tables_;
    for (const std::string& name : listing.folders) {
      if (depth < deepest && folders_with_media_ < enough_folders && visits_++ < most_visits)
        visit(folder / name, depth + 1);
    }
    const bool has_samples_below = pictures_ + clips_ > before || tables_ > tables_before;
    if (depth == 0 && pictures_ + clips_ > 0) return;
    Index opened = 0;
    for (const std::string& name : listing.files) {
      if (has_clip_extension(name)) {
        ++clips_;
      } else if (has_table_extension(name)) {
        tables_ += has_samples_below ? 0 : 1;
      } else if (may_be_log(name)) {
        ++texts_;
      } else if (has_image_extension(name) || (opened++ < most_opened && is_meant_as_image(folder / name))) {
        ++pictures_;
      }
    }
    if (pictures_ + clips_ > before) ++folders_with_media_;
  }

  // A picture or a clip may have a table or two about it, and any number of texts.
  SampleKind kind(bool expects_logs) const {
    if (expects_logs && tables_ > 0) return SampleKind::Logs;
    const Index media = pictures_ + clips_;
    if (media == 0 ? tables_ + texts_ > 0 : tables_ > 2 * media + 1) return SampleKind::Logs;
    return clips_ > pictures_ ? SampleKind::Clips : SampleKind::Pictures;
  }

 private:
  static constexpr int deepest = 8, enough_folders = 8, most_visits = 256, most_opened = 16;

  Index pictures_ = 0, clips_ = 0, tables_ = 0, texts_ = 0;
  int folders_with_media_ = 0, visits_ = 0;
};

class SampleFinder {
 public:
  SampleFinder(fs::path root, KindOfFile kind) : kind_(kind), ancestors_{std::move(root)} {}

  struct Found {
    Index files = 0;
    Index in_subfolders = 0;
  };

  Found add_folder(const fs::path& folder) {
    const auto [own, below] = walk_folder(folder, ancestors_, [&](const std::string& path) { return add_file(path); });
    return {own + below, below};
  }

  PathList finish(const Warn& warn) {
    PathList paths = paths_.finish();
    if (paths.size() == 0) {
      fail(Code::BadData, "{}: expected {}, found {}", ancestors_[0].string(), kind_.several,
           skipped_ > 0 ? "only other files, such as " + first_skipped_ : "none");
    }
    if (skipped_ > 0)
      warn_of_odd_data(warn, "skipped {}, which is not {}{}", first_skipped_, kind_.one, and_more(skipped_ - 1));
    return paths;
  }

 private:
  bool add_file(const std::string& path) {
    const bool is_sample = kind_.matches(path);
    if (is_sample) paths_.add(path);
    if (!is_sample && skipped_++ == 0) first_skipped_ = path;
    return is_sample;
  }

  KindOfFile kind_;
  std::vector<fs::path> ancestors_;
  PathList::Builder paths_;
  Index skipped_ = 0;
  std::string first_skipped_;
};

void warn_of_files_without_class(const fs::path& folder, KindOfFile kind, const Warn& warn) {
  std::vector<std::string> names = list_folder(folder).files;
  std::erase_if(names, [&](const std::string& name) { return !kind.matches(folder / name); });
  if (names.empty()) return;
  warn_of_odd_data(warn, "skipped {}, which is in no class's subfolder{}", (folder / names[0]).string(),
                   and_more(std::ssize(names) - 1));
}

}  // namespace

// Loggers write .txt and .log too, but so do people.
bool may_be_log(const std::string& path) {
  if (has_table_extension(path)) return true;
  const std::string extension = extension_of(path), stem = folded_case(fs::path(path).stem().native());
  constexpr std::array notes{"readme", "license", "licence", "notes", "labels", "classes"};
  return (extension == ".txt" || extension == ".log") && std::ranges::count(notes, stem) == 0;
}

SampleKind kind_of_folder(const std::string& folder, bool expects_logs) {
  KindCensus census;
  census.visit(folder, 0);
  return census.kind(expects_logs);
}

std::vector<std::string> subfolders_of(const std::string& folder) { return list_folder(folder).folders; }

void for_each_file_in(const std::string& folder, const std::function<void(const std::string&)>& visit) {
  std::vector<fs::path> ancestors;
  walk_folder(folder, ancestors, [&](const std::string& path) {
    visit(path);
    return true;
  });
}

std::vector<std::string> class_folders(const std::string& folder, SampleKind kind) {
  std::vector<std::string> names = subfolders_of(folder);
  if (names.empty()) {
    fail(Code::BadData, "{}: expected a subfolder of {} for each class, found no subfolder", folder,
         file_of_kind(kind).several);
  }
  return names;
}

LabelledFiles list_samples_by_class(const std::string& folder, std::span<const std::string> classes, SampleKind kind,
                                    const Warn& warn) {
  const KindOfFile file = file_of_kind(kind);
  SampleFinder finder(folder, file);
  Spool labels("the labels of " + folder);
  std::vector<std::string> empty_classes;
  bool all_are_nested = true;
  for (Index label = 0; label < std::ssize(classes); ++label) {
    const auto [files, in_subfolders] = finder.add_folder(fs::path(folder) / classes[label]);
    for (Index i = 0; i < files; ++i) labels.append_value(label);
    if (files == 0) empty_classes.push_back(classes[label]);
    all_are_nested = all_are_nested && files == in_subfolders;
  }
  const PathList paths = finder.finish(warn);
  warn_of_files_without_class(folder, file, warn);
  if (!empty_classes.empty())
    warn_of_odd_data(warn, "{}: no {} for {}", folder, file.several, list_some(empty_classes));
  if (all_are_nested && classes.size() == 1 && subfolders_of(fs::path(folder) / classes[0]).size() > 1) {
    fail(Code::BadData, "{}: expected a subfolder for each class, found only {}, which holds several; give that folder",
         folder, in_quotes(classes[0]));
  }
  if (all_are_nested) {
    warn_of_odd_data(warn, "{}: the classes are {}, but all {} lie deeper; if the classes do too, give their folder",
                     folder, list_some(classes), file.several);
  }
  return {paths, {.name = folder, .type = TensorType::Int64, .shape = {paths.size()}, .bytes = labels.finish()}};
}

PathList list_samples(const std::string& path, SampleKind kind, const Warn& warn) {
  if (std::error_code missing; !fs::is_directory(path, missing)) {
    PathList::Builder one;
    one.add(path);
    return one.finish();
  }
  SampleFinder finder(path, file_of_kind(kind));
  finder.add_folder(path);
  return finder.finish(warn);
}

}  // namespace circlet
