#include "format/zip/zip_writer.h"

#include <zip.h>

#include <algorithm>
#include <exception>
#include <functional>

#include "base/diagnostic.h"
#include "format/zip/appended_zip.h"
#include "format/zip/libzip_parts.h"
#include "format/zip/zip_files.h"

namespace circlet {
namespace {

using WriteAt = std::function<void(std::uint64_t offset, std::span<const std::byte> bytes)>;

// What libzip takes for an archive's file: it reads the old zip from `old`, and writes the new one through `write_at`.
struct ZipStorage {
  std::vector<std::byte> old;
  WriteAt write_at;
  std::uint64_t read_position = 0, write_position = 0, written = 0;
  std::exception_ptr failure;  // of write_at, which must not unwind through libzip
  zip_error_t error{};

  zip_int64_t seek(std::uint64_t& position, std::uint64_t size, void* data, zip_uint64_t length) {
    const zip_int64_t target = zip_source_seek_compute_offset(position, size, data, length, &error);
    if (target < 0) return -1;
    position = target;
    return 0;
  }

  zip_int64_t write(const void* data, zip_uint64_t length) try {
    write_at(write_position, {static_cast<const std::byte*>(data), length});
    write_position += length;
    written = std::max(written, write_position);
    return length;
  } catch (...) {
    failure = std::current_exception();
    zip_error_set(&error, ZIP_ER_WRITE, 0);
    return -1;
  }

  zip_int64_t serve(void* data, zip_uint64_t length, zip_source_cmd_t command) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&error, data, length);
      case ZIP_SOURCE_STAT: {
        auto* status = static_cast<zip_stat_t*>(data);
        status->size = old.size();
        status->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      }
      case ZIP_SOURCE_READ: {
        const std::uint64_t count = std::min<std::uint64_t>(length, old.size() - read_position);
        std::copy_n(old.begin() + read_position, count, static_cast<std::byte*>(data));
        read_position += count;
        return count;
      }
      case ZIP_SOURCE_SEEK: return seek(read_position, old.size(), data, length);
      case ZIP_SOURCE_TELL: return read_position;
      case ZIP_SOURCE_WRITE: return write(data, length);
      case ZIP_SOURCE_SEEK_WRITE: return seek(write_position, written, data, length);
      case ZIP_SOURCE_TELL_WRITE: return write_position;
      default: return 0;  // opening, closing and committing are the caller's
    }
  }
};

bool add_member(zip_t* archive, const ZipMember& member) {
  constexpr zip_uint16_t noon = 12 << 11, first_of_1980 = 1 << 5 | 1;  // as MS-DOS packs them
  const std::vector<zip_buffer_fragment_t> fragments = fragments_of(member.pieces);
  zip_source_t* content = zip_source_buffer_fragment(archive, fragments.data(), fragments.size(), 0);
  const zip_int64_t index = zip_file_add(archive, member.name.c_str(), content, ZIP_FL_ENC_GUESS | ZIP_FL_OVERWRITE);
  if (index < 0) zip_source_free(content);
  return index >= 0 && zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, noon, first_of_1980, 0) == 0;
}

void rewrite_zip(ZipStorage storage, const std::vector<std::string>& removed, const std::vector<ZipMember>& added) {
  const auto serve = [](void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    return static_cast<ZipStorage*>(self)->serve(data, length, command);
  };
  ZipError error;
  zip_source_t* source = zip_source_function_create(serve, &storage, error.get());
  zip_t* archive = zip_open_from_source(source, storage.old.empty() ? ZIP_TRUNCATE : 0, error.get());
  if (archive == nullptr) {
    zip_source_free(source);
    fail(Code::CorruptFile, "the zip that is appended to the model is damaged: {}", error.cause());
  }
  for (const std::string& name : removed) {
    const zip_int64_t index = zip_name_locate(archive, name.c_str(), 0);
    if (index >= 0) zip_delete(archive, index);
  }
  const auto add = [&](const ZipMember& member) { return add_member(archive, member); };
  if (std::ranges::all_of(added, add) && zip_close(archive) == 0) return;
  const std::string reason = zip_strerror(archive);
  zip_discard(archive);
  if (storage.failure) std::rethrow_exception(storage.failure);
  fail(Code::Io, "cannot write a zip: {}", reason);
}

}  // namespace

Bytes edit_zip(const Bytes& zip, const std::vector<std::string>& removed, const std::vector<ZipMember>& added) {
  // libzip writes nothing both for a zip that is left as it was and for one that is left empty.
  const std::vector<ZipListing::File> files = list_zip(zip).files;
  const auto is_removed = [&](const ZipListing::File& file) { return std::ranges::count(removed, file.name) > 0; };
  if (added.empty() && std::ranges::none_of(files, is_removed)) return zip;

  std::vector<std::byte> result;
  ZipStorage storage{.write_at = [&](std::uint64_t offset, std::span<const std::byte> bytes) {
    result.resize(std::max<std::size_t>(result.size(), offset + bytes.size()));
    std::ranges::copy(bytes, result.begin() + offset);
  }};
  if (!zip.empty()) {
    const ZipPieces pieces = relocate_zip(zip, 0);
    for (const Bytes& piece : {pieces.files, pieces.directory}) {
      storage.old.insert(storage.old.end(), piece.span().begin(), piece.span().end());
    }
  }
  rewrite_zip(std::move(storage), removed, added);
  return Bytes(std::move(result));
}

void write_zip(const std::vector<ZipMember>& members, const OutputFile& file) {
  const auto write_at = [&](std::uint64_t offset, std::span<const std::byte> bytes) { file.write_at(offset, bytes); };
  rewrite_zip({.write_at = write_at}, {}, members);
}

}  // namespace circlet
