#include "data/files/file_decoding.h"

#include <algorithm>
#include <future>
#include <utility>

namespace circlet {

FileDecoding::FileDecoding(const PathList& paths, std::string_view kinds, Index file_bytes, Cluster& cluster)
    : paths_(paths), kinds_(kinds), cluster_(cluster), decoded_(paths.size(), file_bytes), next_(cluster.process()) {}

// Each thread takes its process's next file until none is left. A failure that is not a file's own stops them all.
void FileDecoding::work(const std::function<Decode()>& make_decoder, const DecodeProgress& progress) {
  const Index processes = cluster_.size();
  try {
    const Decode decode = make_decoder();
    for (Index file = next_.fetch_add(processes); file < paths_.size(); file = next_.fetch_add(processes)) {
      if (progress) progress(std::min<Index>(done_, paths_.size() - 1), paths_.size());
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
  } catch (...) {
    stop();
    throw;
  }
}

void FileDecoding::run(const DataContext& context, const std::function<Decode()>& make_decoder) {
  std::vector<std::future<void>> helpers;  // each waits for its thread as it is destroyed
  try {
    while (std::ssize(helpers) + 1 < std::min<Index>(context.threads, paths_.size())) {
      helpers.push_back(std::async(std::launch::async, [&] { work(make_decoder, nullptr); }));
    }
  } catch (const std::system_error& error) {
    stop();
    fail(Code::Io, "cannot start {} threads to decode {}: {}; lower @threads", context.threads, kinds_, error.what());
  }
  work(make_decoder, context.progress);
  for (std::future<void>& helper : helpers) helper.get();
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
