// Tells what kind of data a path holds.
#pragma once

#include <memory>
#include <string>

#include "io/byte_source.h"

namespace circlet {

// What `data` names, told apart by content.
struct DataPath {
  enum class Kind { Folder, Image, Npz, Csv };

  Kind kind = Kind::Folder;
  std::shared_ptr<const ByteSource> bytes;  // of a file
};

// Throws Error at anything else.
DataPath open_data_path(const std::string& path);

}  // namespace circlet
