// Files that exist only in memory, through which a job takes a caller's arrays and gives back its results.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/bytes.h"
#include "io/byte_source.h"

namespace circlet {

// On the thread that uses them, their names come ahead of the file system's.
class MemoryFiles {
 public:
  // The calling thread's, or null. They have to outlive their use.
  static const MemoryFiles* in_use();
  static void use(const MemoryFiles* files);

  // For map_file() and open_bytes(), in that order.
  std::map<std::string, Bytes> mapped;
  std::map<std::string, std::shared_ptr<const ByteSource>> sources;

  // Makes an empty one, for an OutputFile of that name to fill.
  void add_output(const std::string& name);
  // A new descriptor of it, or -1 if there is none.
  int open_output(const std::string& name) const;
  // What was written. The file is then gone.
  Bytes take_output(const std::string& name);

 private:
  struct Output {
    int descriptor = -1;
    std::unique_ptr<DataFile> file;  // owns it
  };
  std::map<std::string, Output> outputs_;
};

}  // namespace circlet
