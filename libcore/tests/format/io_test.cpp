#include <sys/resource.h>
#include <sys/stat.h>
#include <csignal>

#include "fixtures.h"
#include "io/output_file.h"

namespace circlet::format_test {
namespace {

void save(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.append(bytes_of(text).span());
  file.commit();
}

}  // namespace

TEST_CASE("an output file appears whole or not at all") {
  const Folder folder;
  save(folder / "out", "old");
  const Bytes old = map_file(folder / "out");
  OutputFile(folder / "out").append(bytes_of("abandoned").span());
  CHECK(text_of(map_file(folder / "out")) == "old");
  CHECK(folder.file_count() == 1);

  OutputFile file(folder / "out");
  file.append(bytes_of("n..").span());
  file.write_at(1, bytes_of("ew").span());
  OutputFile(std::move(file)).commit();
  CHECK(text_of(map_file(folder / "out")) == "new");
  CHECK(folder.file_count() == 1);
  release_mapped_pages();
  CHECK(text_of(old) == "old");
}

TEST_CASE("an output file keeps links and permissions") {
  namespace fs = std::filesystem;
  const Folder folder;
  fs::create_symlink("target", folder / "link");
  save(folder / "link", "first");
  fs::permissions(folder / "target", fs::perms::owner_all);
  save(folder / "link", "second");
  CHECK(text_of(map_file(folder / "target")) == "second");
  CHECK(fs::status(folder / "target").permissions() == fs::perms::owner_all);
}

TEST_CASE("a write that does not fit is an error and leaves nothing") {
  const Folder folder;
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tiny{4, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);  // as the program does
  setrlimit(RLIMIT_FSIZE, &tiny);
  const std::string error = error_of([&] { save(folder / "out", "too long"); });
  setrlimit(RLIMIT_FSIZE, &usual);
  CHECK(contains(error, "cannot write '" + folder / "out"));
  CHECK(folder.file_count() == 0);
}

TEST_CASE("unusable paths are refused with the reason") {
  const Folder folder;
  save(folder / "empty", "");
  REQUIRE(mkfifo((folder / "fifo").c_str(), 0600) == 0);
  CHECK(contains(error_of([&] { map_file(folder / "missing"); }), "missing': No such file"));
  CHECK(map_file(folder / "empty").empty());
  CHECK(contains(error_of([&] { map_file(folder / "fifo"); }), "is a pipe"));
  CHECK(contains(error_of([&] { map_file(folder / "."); }), "is a directory"));
  CHECK(contains(error_of([&] { const OutputFile file(folder / "."); }), "Is a directory"));
  CHECK(contains(error_of([&] { const OutputFile file(folder / "missing/out"); }), "directory does not exist"));
}

}  // namespace circlet::format_test
