#include "io/paths.h"

#include <filesystem>

namespace circlet {

namespace fs = std::filesystem;

std::string behind_links(const std::string& path) {
  constexpr int most_links = 40;  // as in Linux; more are a loop
  fs::path reached = path;
  std::error_code error;
  for (int links = 0; links < most_links && fs::is_symlink(reached, error); ++links) {
    reached = reached.parent_path() / fs::read_symlink(reached, error);
  }
  return reached;
}

bool same_file(const std::string& a, const std::string& b) {
  std::error_code error;
  if (a == b || fs::equivalent(a, b, error)) return true;
  const auto resolved = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(behind_links(path), error), error);
  };
  const fs::path first = resolved(a);
  return !first.empty() && first == resolved(b);
}

std::string directory_of(const std::string& path) {
  const fs::path parent = fs::path(path).parent_path();
  return parent.empty() ? "." : parent.string();
}

std::string file_name_of(const std::string& path) {
  const fs::path whole(path);
  return (whole.has_filename() ? whole : whole.parent_path()).filename();
}

}  // namespace circlet
