// Which file a path means.
#pragma once

#include <string>

namespace circlet {

// Where a write to `path` lands: follows symbolic links, even to a file that does not exist yet.
std::string behind_links(const std::string& path);

// Under any spelling or link, and whether or not it exists.
bool same_file(const std::string& a, const std::string& b);

// "." for a bare name.
std::string directory_of(const std::string& path);

std::string file_name_of(const std::string& path);

}  // namespace circlet
