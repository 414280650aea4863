// Where the content of sample files is kept once it is decoded, and how processes pool it.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/cluster.h"
#include "base/diagnostic.h"
#include "data/files/path_list.h"
#include "io/byte_source.h"

namespace circlet {

// A place for each file: in memory if all are small, and else in a temporary file. Threads may store at once.
class DecodedFiles {
 public:
  DecodedFiles(Index count, Index file_bytes);

  void store(Index file, std::span<const std::byte> bytes);
  // Collective. Process p of n has stored the files p, p + n, and so on. Afterwards each has them all.
  void pool(Cluster& cluster);
  // Call it once.
  std::shared_ptr<const ByteSource> finish();

 private:
  void load(Index file, std::span<std::byte> bytes) const;

  Index count_, file_bytes_;
  std::vector<std::byte> memory_;
  std::unique_ptr<DataFile> file_;
};

// Collective. Throws unless every process has found the same files, and wants them in the same `form`.
void require_same_files(const PathList& paths, std::string_view kinds, std::string_view form, Cluster& cluster);

// Collective. Adds the other processes' faults, by file.
void pool_faults(std::map<Index, Diagnostic>& faults, Cluster& cluster);

// Throws the only fault as it is, or a list of all. `kinds` is what the `files` are: "logs".
[[noreturn]] void fail_with_faults(const std::map<Index, Diagnostic>& faults, Index files, std::string_view kinds);

}  // namespace circlet
