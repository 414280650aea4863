// The models that an argument of `validate` stands for.
#pragma once

#include <string>
#include <vector>

namespace circlet::app {

// A file stands for itself. A folder stands for the model files and the nnpackages' models at any depth in it, in byte
// order, without hidden files and folders. Throws Error if it has none, or if a part of it cannot be read.
std::vector<std::string> models_at(const std::string& path);

}  // namespace circlet::app
