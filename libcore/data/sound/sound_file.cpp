#include "data/sound/sound_file.h"

#include <fcntl.h>
#include <sndfile.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <mutex>
#include <system_error>

#include "data/sound/stated_length.h"
#include "io/loaded_library.h"

namespace circlet {
namespace {

struct SndfileLibrary {
  LoadedLibrary library{"libsndfile.so.1", "libsndfile1"};
  CIRCLET_LOADED(sf_open_virtual);
  CIRCLET_LOADED(sf_readf_float);
  CIRCLET_LOADED(sf_error);
  CIRCLET_LOADED(sf_strerror);
  CIRCLET_LOADED(sf_close);
};

const SndfileLibrary& sndfile_library() {
  static const SndfileLibrary loaded;
  return loaded;
}

int sound_descriptor(const std::string& path) {
  std::error_code missing;
  if (const auto status = std::filesystem::status(path, missing); exists(status) && !is_regular_file(status)) {
    fail(Code::BadData, "expected a sound file, found a folder, a pipe or a device");
  }
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail(Code::Io, "cannot be read: {}", std::generic_category().message(errno));
  return descriptor;
}

}  // namespace

// The file as libsndfile sees it: a blank size of the samples reads as the largest, which means up to the end.
struct SoundBytes {
  explicit SoundBytes(const std::string& path) : file(sound_descriptor(path), "its content") {}

  Index seek(Index offset, int whence) {
    const Index origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? position : size;
    if (offset < -origin || offset > SF_COUNT_MAX - origin) return -1;
    return position = origin + offset;
  }

  // No exception may cross the library.
  Index read(std::byte* out, Index wanted) noexcept {
    const Index count = std::min(size - position, wanted);
    if (count <= 0) return 0;
    try {
      file.read(position, {out, static_cast<std::size_t>(count)});
    } catch (...) {
      failure = std::current_exception();
      return 0;
    }
    for (Index i = 0; stated.blank_at && i < 4; ++i) {
      if (const Index at = *stated.blank_at + i - position; at >= 0 && at < count) out[at] = std::byte{0xFF};
    }
    position += count;
    return count;
  }

  DataFile file;
  Index size = file.size(), position = 0;
  StatedLength stated = check_stated_length(file);
  std::exception_ptr failure;
};

static SoundBytes& sound_bytes(void* user) { return *static_cast<SoundBytes*>(user); }

struct SoundFile::Open {
  explicit Open(const std::string& path) : bytes(path) {}

  bool knows_length() const {
    return info.frames != SF_COUNT_MAX &&
           ((info.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_MPEG || bytes.stated.is_counted);
  }

  SoundBytes bytes;
  SF_INFO info{};
  std::unique_ptr<SNDFILE, decltype(&::sf_close)> handle{nullptr, sndfile_library().sf_close};
  Index rows_read = 0;
};

SoundFile::SoundFile(const std::string& path) : open_(std::make_unique<Open>(path)) {
  constexpr std::string_view expected = "expected a WAV, FLAC, Ogg or MP3 recording";
  if (open_->bytes.size == 0) fail(Code::BadData, "{}, found an empty file", expected);
  SF_VIRTUAL_IO calls{.get_filelen = [](void* user) -> sf_count_t { return sound_bytes(user).size; },
                      .seek = [](sf_count_t offset, int whence, void* user) -> sf_count_t {
                        return sound_bytes(user).seek(offset, whence);
                      },
                      .read = [](void* out, sf_count_t count, void* user) -> sf_count_t {
                        return sound_bytes(user).read(static_cast<std::byte*>(out), count);
                      },
                      .write = nullptr,
                      .tell = [](void* user) -> sf_count_t { return sound_bytes(user).position; }};
  const SndfileLibrary& library = sndfile_library();
  static std::mutex opening;  // the cause of a failure to open is global
  const std::lock_guard lock(opening);
  open_->handle.reset(library.sf_open_virtual(&calls, SFM_READ, &open_->info, &open_->bytes));
  if (open_->bytes.failure) std::rethrow_exception(open_->bytes.failure);
  if (open_->handle) return;
  if (library.sf_error(nullptr) == SF_ERR_UNRECOGNISED_FORMAT) fail(Code::BadData, "{}, found other content", expected);
  fail(Code::BadData, "its header is damaged, or its encoding unknown: {}", library.sf_strerror(nullptr));
}

SoundFile::~SoundFile() = default;

int SoundFile::rate() const { return open_->info.samplerate; }
int SoundFile::channels() const { return open_->info.channels; }

Index SoundFile::read(std::span<float> rows) {
  const SndfileLibrary& library = sndfile_library();
  SNDFILE* const handle = open_->handle.get();
  const Index count = library.sf_readf_float(handle, rows.data(), std::ssize(rows) / channels());
  if (open_->bytes.failure) std::rethrow_exception(open_->bytes.failure);
  open_->rows_read += count;
  if (library.sf_error(handle) != SF_ERR_NO_ERROR) {
    fail(Code::BadData, "it is damaged or cut short after {} samples: {}", open_->rows_read,
         library.sf_strerror(handle));
  }
  if (count > 0) return count;
  if (open_->knows_length() && open_->rows_read < open_->info.frames) {
    fail(Code::BadData, "it is cut short: expected {} samples, found {}", open_->info.frames, open_->rows_read);
  }
  if (open_->rows_read == 0) fail(Code::BadData, "expected a recording, found no samples");
  return 0;
}

}  // namespace circlet
