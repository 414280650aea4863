// Reads the zip that is appended to a model. Damage is described, never thrown.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace circlet {

struct ZipListing {
  struct File {
    std::string name;
    std::uint64_t bytes = 0;  // when inflated, as the zip declares it
    std::uint32_t crc = 0;
  };
  std::vector<File> files;
  std::optional<std::string> damage;
};

// Inflates nothing. No bytes are a zip without files.
ZipListing list_zip(const Bytes& zip);

struct ZipLines {
  std::string file;
  std::vector<std::string> lines;  // without line ends or a byte order mark
  bool complete = true;            // or else the file goes on past the limit
  std::optional<std::string> damage;
};

// Inflates at most `byte_limit` bytes of each of the named text files.
std::vector<ZipLines> read_zip_lines(const Bytes& zip, const std::vector<std::string>& names, std::size_t byte_limit);

}  // namespace circlet
