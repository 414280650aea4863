// Decodes a list of files once, on all threads and processes, and collects the faults of all that cannot be read.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>

#include "base/work_queue.h"
#include "data/files/data_request.h"
#include "data/files/decoded_files.h"

namespace circlet {

class FileDecoding {
 public:
  // Gives the bytes to keep, which last until its next call. An Error from it is the file's fault, without the path.
  using Decode = std::function<std::span<const std::byte>(Index file, const std::string& path)>;

  // `kinds` is for messages: "images". Each file gives `file_bytes`.
  FileDecoding(const PathList& paths, std::string_view kinds, Index file_bytes, Cluster& cluster);

  // Decodes this process's share, with the context's threads and progress. Each thread makes its own decoder.
  void run(const DataContext& context, const std::function<Decode()>& make_decoder);
  // Leaves out the files that no thread has begun. A decoder may call it, and give no bytes.
  void stop() { turns_.stop(); }

  // This process's, by file. A file that is listed several times in a row has one.
  std::map<Index, Diagnostic> faults() const;
  // Collective. The bytes of all files in turn. Throws one Error that names every file with a fault.
  std::shared_ptr<const ByteSource> finish(const DecodeProgress& progress);

 private:
  void work(const std::function<Decode()>& make_decoder, const DecodeProgress& progress);

  const PathList& paths_;
  std::string kinds_;
  Cluster& cluster_;
  DecodedFiles decoded_;
  WorkQueue turns_;              // at this process's files
  std::atomic<Index> done_ = 0;  // taking the other processes to be as far
  std::mutex mutex_;             // for the faults
  std::map<Index, Diagnostic> faults_;
};

}  // namespace circlet
