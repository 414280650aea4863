#include "data/files/file_decoding.h"

#include <algorithm>
#include <utility>

namespace circlet {

FileDecoding::FileDecoding(const PathList& paths, std::string_view kinds, Index file_bytes, Cluster& cluster)
    : paths_(paths),
      kinds_(kinds),
      cluster_(cluster),
      decoded_(paths.size(), file_bytes),
      turns_((paths.size() - cluster.process() + cluster.size() - 1) / cluster.size()) {}

// Process p of n has the files p, p + n, and so on.
void FileDecoding::work(const std::function<Decode()>& make_decoder, const DecodeProgress& progress) {
  const Index processes = cluster_.size();
  const Decode decode = make_decoder();
  while (const std::optional<Index> turn = turns_.take()) {
    if (progress) progress(std::min<Index>(done_, paths_.size() - 1), paths_.size());
    const Index file = cluster_.process() + *turn * processes;
    const std::string path = paths_[file];
    std::span<const std::byte> bytes;
    try {
      bytes = decode(file, path);
    } catch (const Error& error) {
      const std::lock_guard lock(mutex_);
      faults_[file] = {error.code(), compose("{}: {}", path, error.message())};
    }
    if (!bytes.empty()) decoded_.store(file, bytes);
    done_ += processes;
  }
}

void FileDecoding::run(const DataContext& context, const std::function<Decode()>& make_decoder) {
  const DecodeProgress none;
  turns_.run(context.threads,
             [&](bool is_calling_thread) { work(make_decoder, is_calling_thread ? context.progress : none); });
}

std::map<Index, Diagnostic> FileDecoding::faults() const {
  std::map<Index, Diagnostic> distinct;
  std::string last;
  for (const auto& [file, fault] : faults_) {
    if (const std::string text = fault.message.text(); std::exchange(last, text) != text) distinct[file] = fault;
  }
  return distinct;
}

std::shared_ptr<const ByteSource> FileDecoding::finish(const DecodeProgress& progress) {
  pool_faults(faults_, cluster_);
  if (!faults_.empty()) fail_with_faults(faults(), paths_.size(), kinds_);
  decoded_.pool(cluster_);
  if (progress) progress(paths_.size(), paths_.size());
  return decoded_.finish();
}

}  // namespace circlet
