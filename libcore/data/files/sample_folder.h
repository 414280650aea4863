// Finds the pictures, clips or logs in a folder, at any depth and in byte order of their names. Hidden files, and those
// that operating systems leave behind, are skipped; files of another kind are skipped with a warning.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "data/files/array.h"
#include "data/files/path_list.h"

namespace circlet {

enum class SampleKind { Pictures, Clips, Logs };

// By its name.
bool may_be_log(const std::string& path);

// What most files of its first few folders are, so that a stray labels.csv changes nothing. Pictures if none tells.
// Where logs are expected, a plot of each changes nothing either.
SampleKind kind_of_folder(const std::string& folder, bool expects_logs = false);

// In byte order.
std::vector<std::string> subfolders_of(const std::string& folder);
// The same, but throws if there are none.
std::vector<std::string> class_folders(const std::string& folder, SampleKind kind);

// Every file, of whatever kind.
void for_each_file_in(const std::string& folder, const std::function<void(const std::string& path)>& visit);

struct LabelledFiles {
  PathList paths;
  Array labels;  // positions in `classes`
};

// Both throw if there is no such file.
LabelledFiles list_samples_by_class(const std::string& folder, std::span<const std::string> classes, SampleKind kind,
                                    const Warn& warn);
// Also takes the path of one file.
PathList list_samples(const std::string& path, SampleKind kind, const Warn& warn);

}  // namespace circlet
