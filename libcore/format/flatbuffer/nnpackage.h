// ONE's nnpackage: a folder whose metadata/MANIFEST lists its model files.
#pragma once

#include <string>
#include <vector>

namespace circlet {

bool is_nnpackage(const std::string& path);

// The paths of a package's models, of which there is at least one. Throws Error at a damaged manifest.
std::vector<std::string> nnpackage_models(const std::string& folder);

// The file that a MODEL argument means: itself, or a package's only model. Throws Error at any other folder.
std::string model_file_at(const std::string& path);

}  // namespace circlet
