#include "data/images/mask_folder.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>

#include "data/files/file_format.h"
#include "data/files/sample_folder.h"
#include "data/files/split_folder.h"
#include "data/files/words.h"

namespace circlet {
namespace {

struct MaskFolders {
  std::filesystem::path pictures, masks;
};

// Masks are never JPEG files, so those are photos of masks, unless they are named after the pictures and nothing else
// lies beside the two folders.
bool are_two_classes(const MaskFolders& folders, bool has_others) {
  std::string first;
  bool are_photos = true;
  for_each_file_in(folders.masks, [&](const std::filesystem::path& file) {
    if (!has_image_extension(file.native())) return;
    are_photos = are_photos && extension_of(file.native()).starts_with(".j");
    if (first.empty()) first = file.stem();
  });
  if (first.empty() || !are_photos) return false;
  bool is_paired = false;
  for_each_file_in(folders.pictures, [&](const std::filesystem::path& file) {
    is_paired = is_paired || first.starts_with(file.stem().native());
  });
  return has_others || !is_paired;
}

std::optional<MaskFolders> mask_folders_in(const std::filesystem::path& folder) {
  const std::vector<std::string> names = subfolders_of(folder);
  const auto pictures = std::ranges::find(names, "images", folded_case);
  const auto masks = std::ranges::find(names, "masks", folded_case);
  if (pictures == names.end() || masks == names.end()) return std::nullopt;
  const MaskFolders found{folder / *pictures, folder / *masks};
  return are_two_classes(found, names.size() > 2) ? std::nullopt : std::optional(found);
}

// The parts may lie above the two folders, or within each.
MaskFolders mask_folders_for(const std::string& folder, DataPurpose purpose, const Warn& warn) {
  std::optional<MaskFolders> found = mask_folders_in(folder);
  if (!found) {
    const std::string part = part_of_split(folder, purpose, warn);
    found = mask_folders_in(part);
    if (!found) fail(Code::BadData, "{}: expected the subfolders images and masks", part);
  }
  const std::filesystem::path part = part_of_split(found->pictures, purpose, warn);
  if (part == found->pictures) return *found;
  return {part, found->masks / part.filename()};
}

// Files in deeper folders keep those in their stem.
std::string stem_within(const std::filesystem::path& folder, const std::filesystem::path& file) {
  return composed(file.lexically_relative(folder).replace_extension());
}

}  // namespace

bool is_mask_folder(const std::string& folder) {
  return mask_folders_in(folder) || std::ranges::any_of(subfolders_of(folder), [&](const std::string& name) {
           return names_a_part(name) && mask_folders_in(std::filesystem::path(folder) / name);
         });
}

PathList list_masked_pictures(const std::string& folder, DataPurpose purpose, const Warn& warn) {
  return list_samples(mask_folders_for(folder, purpose, warn).pictures, SampleKind::Pictures, warn);
}

MaskPairs pair_masks(const std::string& folder, DataPurpose purpose, const Warn& warn) {
  const MaskFolders folders = mask_folders_for(folder, purpose, warn);
  if (std::error_code missing; !std::filesystem::is_directory(folders.masks, missing)) {
    fail(Code::BadData, "{}: expected its masks in {}, found no such folder", folders.pictures.string(),
         folders.masks.string());
  }
  const PathList pictures = list_samples(folders.pictures, SampleKind::Pictures, warn),
                 masks = list_samples(folders.masks, SampleKind::Pictures, warn);
  struct Mask {
    Index number = 0;
    bool has_picture = false;
  };
  std::map<std::string, Mask> by_stem;
  for (Index number = 0; number < masks.size(); ++number) {
    const std::string path = masks[number];
    const auto [mask, is_new] = by_stem.try_emplace(stem_within(folders.masks, path), Mask{number});
    if (!is_new && extension_of(path) == ".png") mask->second.number = number;
  }

  PathList::Builder paired_pictures, paired_masks;
  std::vector<std::string> unpaired;
  for (Index number = 0; number < pictures.size(); ++number) {
    const std::string path = pictures[number], stem = stem_within(folders.pictures, path);
    const auto mask = by_stem.find(stem);
    if (mask == by_stem.end()) {
      unpaired.push_back(
          fmt::format("{}: expected its mask {}.png, found none", path, (folders.masks / stem).string()));
      continue;
    }
    mask->second.has_picture = true;
    paired_pictures.add(path);
    paired_masks.add(masks[mask->second.number]);
  }
  for (const auto& [stem, mask] : by_stem) {
    if (mask.has_picture) continue;
    unpaired.push_back(fmt::format("{}: expected a picture of the same stem in {}, found none", masks[mask.number],
                                   folders.pictures.string()));
  }
  return {paired_pictures.finish(), paired_masks.finish(), std::move(unpaired)};
}

}  // namespace circlet
