#include "data/labelled/label_paths.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "data/files/file_format.h"
#include "data/files/words.h"

namespace circlet {
namespace fs = std::filesystem;

namespace {

std::optional<std::string> existing_spelling(fs::path path) {
  std::error_code missing;
  if (fs::exists(path, missing)) return path.string();
  const std::string written = path.extension(), lower = folded_case(written);
  std::string upper = written;
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  for (const std::string& extension : {lower, upper}) {
    if (extension != written && fs::exists(path.replace_extension(extension), missing)) return path.string();
  }
  const std::string in_one_form = composed(path.replace_extension(written));
  return in_one_form != path.string() && fs::exists(in_one_form, missing) ? std::optional(in_one_form) : std::nullopt;
}

// Leaves out hidden ones. A folder that cannot be read has none here; whoever lists it says why.
template <class Visit>
void for_each_entry(const fs::path& folder, const Visit& visit) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (!entry->path().filename().native().starts_with('.')) visit(*entry);
  }
}

}  // namespace

fs::path portable_path(std::string_view written) {
  std::string text(written);
  std::ranges::replace(text, '\\', '/');
  return text;
}

std::optional<std::string> find_under(std::span<const fs::path> roots, std::string_view written,
                                      std::size_t least_names) {
  std::vector<fs::path> names;
  for (const fs::path& name : portable_path(written).relative_path()) {
    if (!name.empty() && name != ".") names.push_back(name);
  }
  for (std::size_t first = 0; first == 0 || first + least_names <= names.size(); ++first) {
    for (fs::path path : roots) {
      for (const fs::path& name : std::span(names).subspan(first)) path = path == "." ? name : path / name;
      if (auto found = existing_spelling(path)) return found;
    }
  }
  return std::nullopt;
}

std::optional<fs::path> entry_named(const fs::path& folder, std::initializer_list<std::string_view> names) {
  std::optional<fs::path> best;
  const auto* best_name = names.end();
  for_each_entry(folder, [&](const fs::directory_entry& entry) {
    const auto* name = std::ranges::find(names, folded_case(entry.path().filename().native()));
    if (name < best_name || (best && name == best_name && entry.path() < *best)) {
      best = entry.path();
      best_name = name;
    }
  });
  return best;
}

std::optional<fs::path> least_file_in(const fs::path& folder, const std::function<bool(const fs::path&)>& test) {
  std::optional<fs::path> least;
  for_each_entry(folder, [&](const fs::directory_entry& entry) {
    if (least && entry.path().native() >= least->native()) return;
    if (std::error_code unreadable; entry.is_regular_file(unreadable) && test(entry)) least = entry.path();
  });
  return least;
}

bool holds_extension(const fs::path& folder, std::string_view extension) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink, error);
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    if (extension_of(entry->path().native()) == extension) return true;
  }
  return false;
}

bool is_folder(const fs::path& path) {
  std::error_code missing;
  return fs::is_directory(path, missing);
}

fs::path folder_above(const fs::path& path) {
  const fs::path above = (path / "..").lexically_normal();
  return above.has_filename() || above == above.root_path() ? above : above.parent_path();
}

}  // namespace circlet
