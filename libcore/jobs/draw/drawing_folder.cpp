#include "jobs/draw/drawing_folder.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <unordered_map>

#include "data/files/words.h"
#include "io/paths.h"
#include "jobs/draw/drawn_file.h"

namespace circlet {
namespace {

namespace fs = std::filesystem;

// Some file systems tell neither cases nor Unicode's forms apart.
std::string stem_key(const std::string& stem) { return folded_case(composed(stem)); }

// Each is named by its picture's path.
std::vector<Drawing> pictures_to_draw(const Dataset& data) {
  std::vector<Drawing> drawings;
  std::unordered_map<std::string, std::size_t> places;
  for (Index sample = 0; sample < data.size(); ++sample) {
    const auto [place, is_new] = places.try_emplace(data.sample_name(sample), drawings.size());
    if (is_new) drawings.push_back({place->first});
    drawings[place->second].samples.push_back(sample);
  }
  return drawings;
}

void require_apart_from_data(const std::vector<Drawing>& pictures, const std::string& folder) {
  for (const Drawing& picture : pictures) {
    for (const std::string& path : {picture.name, behind_links(picture.name)}) {
      if (std::error_code missing; !fs::equivalent(directory_of(path), folder, missing)) continue;
      fail(Code::Usage, "'{}' holds pictures of the data, such as '{}': draw into a folder outside the data", folder,
           path);
    }
  }
}

// A picture keeps its stem if it is the first to have it, even where that looks like another's with a number.
void name_drawings(std::vector<Drawing>& drawings) {
  std::unordered_map<std::string, int> last_numbers;  // 0 until the stem is given out
  for (const Drawing& drawing : drawings) last_numbers[stem_key(fs::path(drawing.name).stem())] = 0;
  for (Drawing& drawing : drawings) {
    const fs::path picture = drawing.name;
    const std::string stem = picture.stem(), extension = folded_case(picture.extension().string());
    int& number = last_numbers[stem_key(stem)];
    drawing.name = stem;
    for (bool is_free = ++number == 1; !is_free; number += is_free ? 0 : 1) {
      drawing.name = fmt::format("{}-{}", stem, number);
      is_free = last_numbers.try_emplace(stem_key(drawing.name), 1).second;
    }
    drawing.name += extension == ".jpg" || extension == ".jpeg" ? ".jpg" : ".png";
  }
}

}  // namespace

std::vector<Drawing> plan_drawings(const Dataset& data, const std::string& folder) {
  std::vector<Drawing> drawings = pictures_to_draw(data);
  require_apart_from_data(drawings, folder);
  name_drawings(drawings);
  std::error_code error;
  for (const Drawing& drawing : drawings) {
    const std::string path = fs::path(folder) / drawing.name;
    if (!fs::exists(fs::symlink_status(path, error)) || is_drawn_file(path)) continue;
    fail(Code::Usage, "drawing would overwrite '{}', which circlet has not drawn: draw into a folder of its own", path);
  }
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (error) fail(Code::Io, "cannot write into the folder '{}': {}", folder, error.message());
  return drawings;
}

}  // namespace circlet
