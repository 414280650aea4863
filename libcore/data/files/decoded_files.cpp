#include "data/files/decoded_files.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/as_characters.h"
#include "format/checksum.h"

namespace circlet {
namespace {

constexpr Index most_pooled_bytes = Index{4} << 20;  // in one message, unless one file has more

// Ahead of each fault's text.
struct FaultHeader {
  Index file = 0, code = 0, length = 0;
};

// So that a file's name cannot pose as a line of a list.
Message on_one_line(const Message& message) {
  std::string text = message.text();
  if (text.find('\n') == text.npos) return message;
  for (std::size_t at = text.find('\n'); at != text.npos; at = text.find('\n', at)) text.replace(at, 1, "\\x0a");
  return text;
}

}  // namespace

DecodedFiles::DecodedFiles(Index count, Index file_bytes) : count_(count), file_bytes_(file_bytes) {
  if (const Index bytes = count * file_bytes; bytes <= largest_cached_bytes) {
    memory_.resize(bytes);
  } else {
    file_ = DataFile::temporary("the decoded files");
  }
}

void DecodedFiles::store(Index file, std::span<const std::byte> bytes) {
  if (file_) return file_->write(file * file_bytes_, bytes);
  std::ranges::copy(bytes, memory_.begin() + file * file_bytes_);
}

void DecodedFiles::load(Index file, std::span<std::byte> bytes) const {
  if (file_) return file_->read(file * file_bytes_, bytes);
  std::copy_n(memory_.begin() + file * file_bytes_, file_bytes_, bytes.begin());
}

void DecodedFiles::pool(Cluster& cluster) {
  const Index processes = cluster.size(),
              together = std::max<Index>(1, most_pooled_bytes / std::max<Index>(1, file_bytes_));
  for (Index round = 0; processes > 1 && round < count_; round += together * processes) {
    for (int owner = 0; owner < processes && round + owner < count_; ++owner) {
      const Index first = round + owner, files = std::min(together, (count_ - 1 - first) / processes + 1);
      const bool owns = owner == cluster.process();
      std::vector<std::byte> own(owns ? files * file_bytes_ : 0);
      for (Index i = 0; owns && i < files; ++i) {
        load(first + i * processes, std::span(own).subspan(i * file_bytes_, file_bytes_));
      }
      const Bytes bytes = cluster.from_process(owner, Bytes(std::move(own)));
      for (Index i = 0; !owns && i < files; ++i) {
        store(first + i * processes, bytes.span().subspan(i * file_bytes_, file_bytes_));
      }
    }
  }
}

std::shared_ptr<const ByteSource> DecodedFiles::finish() {
  if (file_) return std::move(file_);
  return in_memory(Bytes(std::move(memory_)));
}

// Otherwise one process's samples would meet another's labels. A file goes by its name and that of its folder.
void require_same_files(const PathList& paths, std::string_view kinds, std::string_view form, Cluster& cluster) {
  if (cluster.size() == 1) return;
  std::uint32_t names = 0;
  for (Index file = 0; file < paths.size(); ++file) {
    const std::filesystem::path path = paths[file];
    const std::string name = path.parent_path().filename() / path.filename();
    names = crc32_of(std::as_bytes(std::span(name)), names);
  }
  const std::string own =
      fmt::format("{} {} whose names have the checksum {:08x}, for an input of {}", paths.size(), kinds, names, form);
  const std::string first = cluster.text_of_leader(own);
  if (own != first) fail(Code::RanksDiffer, "found {}; expected {}, as rank 0 has", own, first);
}

void fail_with_faults(const std::map<Index, Diagnostic>& faults, Index files, std::string_view kinds) {
  const Diagnostic& first = faults.begin()->second;
  if (faults.size() == 1) throw Error(first);
  Diagnostic list{.code = first.code,
                  .message = compose("{} of {} {} cannot be read; mend or remove them:", faults.size(), files, kinds),
                  .is_multiline = true};
  for (const auto& [file, fault] : faults) {
    list.message += "\n  " + on_one_line(fault.message);
    if (fault.code != list.code) list.code = Code::BadData;
  }
  throw Error(list);
}

void pool_faults(std::map<Index, Diagnostic>& faults, Cluster& cluster) {
  if (cluster.size() == 1 || !cluster.any(!faults.empty())) return;
  std::vector<char> packed;
  for (const auto& [file, fault] : faults) {
    const std::string text = fault.message.text();
    const FaultHeader header{file, static_cast<Index>(fault.code), std::ssize(text)};
    const auto* start = reinterpret_cast<const char*>(&header);
    packed.insert(packed.end(), start, start + sizeof header);
    packed.insert(packed.end(), text.begin(), text.end());
  }
  const Bytes own(std::move(packed));
  for (int owner = 0; owner < cluster.size(); ++owner) {
    const Bytes bytes = cluster.from_process(owner, own);
    for (std::string_view rest = as_characters(bytes); !rest.empty();) {
      FaultHeader header;
      std::memcpy(static_cast<void*>(&header), rest.data(), sizeof header);
      const std::string text(rest.substr(sizeof header, header.length));
      faults.try_emplace(header.file, Diagnostic{static_cast<Code>(header.code), compose("{}", text)});
      rest.remove_prefix(sizeof header + header.length);
    }
  }
}

}  // namespace circlet
