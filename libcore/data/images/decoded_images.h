// Where pictures' pixels are kept once they are decoded, and how processes pool them.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/cluster.h"
#include "base/diagnostic.h"
#include "data/files/path_list.h"
#include "data/images/image_layout.h"
#include "io/byte_source.h"

namespace circlet {

// A place for each image: in memory if all are small, and else in a temporary file. Threads may store at once.
class DecodedImages {
 public:
  DecodedImages(Index count, Index image_bytes);

  void store(Index image, std::span<const std::byte> pixels);
  // Collective. Process p of n has stored the images p, p + n, and so on. Afterwards each has them all.
  void pool(Cluster& cluster);
  // Call it once.
  std::shared_ptr<const ByteSource> finish();

 private:
  void load(Index image, std::span<std::byte> pixels) const;

  Index count_, image_bytes_;
  std::vector<std::byte> memory_;
  std::unique_ptr<DataFile> file_;
};

// Collective. Throws unless every process has found the same images, and wants them in the same layout.
void require_same_images(const PathList& paths, const ImageLayout& layout, Cluster& cluster);

// Collective. Adds the other processes' faults, by image.
void pool_faults(std::map<Index, Diagnostic>& faults, Cluster& cluster);

}  // namespace circlet
