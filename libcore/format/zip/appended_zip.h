// The zip of labels and vocabularies that TensorFlow Lite's metadata tools append to a model.
#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "io/output_file.h"

namespace circlet {

struct AppendedZip {
  Bytes bytes;           // up to the end of the file; empty if there is no zip
  bool damaged = false;  // there is a zip's end record, but no zip that fits it
};

// `tail` is what follows the model in its file.
AppendedZip find_zip(const Bytes& tail);

struct ZipPieces {
  Bytes files, directory;
};

// A zip that find_zip() accepts, as it would be if it began at byte `origin`. Only the directory is copied.
ZipPieces relocate_zip(const Bytes& zip, std::uint64_t origin);

// Appends a zip that find_zip() accepts at `position`, the file's size so far, with offsets from the file's start.
void append_zip(const Bytes& zip, std::uint64_t position, const AppendBytes& append);

}  // namespace circlet
