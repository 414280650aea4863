// Output files that are written atomically.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace circlet {

using AppendBytes = std::function<void(std::span<const std::byte>)>;

// A file that appears whole or not at all. Opening it early finds an unwritable path before the work starts.
// Without commit(), nothing is left behind and an earlier file at the path stays as it was. Every call throws Error.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  const std::string& path() const { return path_; }
  void append(std::span<const std::byte> bytes);
  // Safe from several threads at once, and allocates nothing.
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) const;
  // Makes sure that the disk has all of it, which leaves commit() little to fail at.
  void sync() const;
  // Syncs the file and moves it into place.
  void commit();

  // Commits all the files, and then calls `announce`. If any of that throws, the earlier files are put back.
  static void commit_together(const std::vector<OutputFile*>& files, const std::function<void()>& announce);

 private:
  void open_beside_target();
  void open_device();
  void send_to_pipe() const;
  void commit_revocably();
  void revoke();
  [[noreturn]] void fail_with(int error) const;

  std::string path_;
  std::string target_;          // the path behind any symbolic links; empty for a device, which is written directly
  std::string temporary_path_;  // empty while the file has no name
  std::string earlier_path_;    // a second name of the file that was replaced, while that can be revoked
  bool is_new_ = false;         // it was committed where no file had been
  int descriptor_ = -1;
  int pipe_ = -1;  // cannot seek, so it gets the content of a temporary file at commit()
};

}  // namespace circlet
