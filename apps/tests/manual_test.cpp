// Runs what the manual shows. A new block is picked up by itself; if it needs another file, add that to ManualFiles.
#include "manual.h"

#include <algorithm>
#include <filesystem>
#include <memory>

#include "catch.h"
#include "commands/commands.h"
#include "manual_files.h"
#include "term/text.h"

namespace circlet::end_to_end {
namespace {

const std::filesystem::path source_tree = CIRCLET_SOURCE;

// The commands that no test can run, by how they begin. Any other has to start circlet.
constexpr std::string_view not_run[] = {
    // They build, install or measure.
    "scripts/", "python scripts/", "python3 scripts/", ".ci/run", "cmake ", "ctest ", "cpack ",
    "sudo apt-get install ./build/", "pip install ", "micromamba create ", "micromamba activate ",
    // They are other people's programs.
    "onert_train "};

bool is_not_run(const std::string& command) {
  return std::ranges::any_of(not_run, [&](std::string_view start) { return command.starts_with(start); });
}

bool starts_circlet(const std::string& command) {
  return !matches(command, R"(^(circlet|mpirun .*circlet-mpi) )").empty();
}

// A job's script looks after the run that it started.
bool is_job_control(const std::string& command) { return command.starts_with("trap ") || command.starts_with("wait "); }

bool is_cmake_target(const std::string& name) {
  std::string lists = source_file("CMakeLists.txt");
  for (const char* folder : {"apps", "cmake", "libcore", "libkernels"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(source_tree / folder)) {
      const std::filesystem::path& file = entry.path();
      if (file.filename() == "CMakeLists.txt" || file.extension() == ".cmake") lists += source_file(file);
    }
  }
  return std::ranges::count(matches(lists, R"(add_(?:custom_target|executable|tests)\(([\w-]+))"), name) > 0;
}

void check_names_exist(const std::string& command) {
  CAPTURE(command);
  for (const std::string& file : matches(command, R"((?:^| )((?:scripts|\.ci|cmake|examples)/[\w./-]*))")) {
    CHECK(std::filesystem::exists(source_tree / file));
  }
  for (const std::string& file : matches(command, R"( -f (\S+\.yml))"))
    CHECK(std::filesystem::exists(source_tree / file));
  for (const std::string& preset : matches(command, R"(--preset (\S+))")) {
    CHECK(contains(source_file("CMakePresets.json"), fmt::format(R"("name": "{}")", preset)));
  }
  for (const std::string& target : matches(command, R"(--target (\S+))")) CHECK(is_cmake_target(target));
}

// The commands of a snippet that run here. The others are checked as far as they can be.
std::vector<std::string> runnable_part(const Snippet& snippet) {
  const bool has_mpi = std::filesystem::exists(std::filesystem::path(CIRCLET_PROGRAM).replace_filename("circlet-mpi"));
  std::vector<std::string> commands;
  for (const std::string& command : snippet.commands) {
    if (command == "data=/usr/share/datasets/fashion-mnist") {
      commands.emplace_back("data=fashion-mnist");  // a few samples under the same names
    } else if (is_not_run(command)) {
      check_names_exist(command);
    } else if (!starts_circlet(command) && !is_job_control(command)) {
      FAIL_CHECK("no rule says how to test: " << command);
    } else if (contains(command, "circlet-mpi") && !has_mpi) {
      WARN("not run, since circlet was built without MPI: " << command);
    } else {
      commands.push_back(command);
    }
  }
  return commands;
}

struct CopyOfFiles : Scratch {
  explicit CopyOfFiles(const ManualFiles& files) {
    using enum std::filesystem::copy_options;
    std::filesystem::copy(files.path(""), path(""), recursive | skip_existing);
  }
};

void check_script(const Scratch& folder, const std::string& script, const std::vector<std::string>& shown) {
  // A job starts without a checkpoint, and would refuse that of another.
  if (contains(script, "--resume")) std::filesystem::remove(folder.path("run.ckpt"));
  const Outcome outcome = folder.shell(
      fmt::format("exec 2>&1\n{}\nset -euxo pipefail\n{}", contains(script, "mpirun") ? mpi_environment : "", script));
  INFO(outcome.out);
  CHECK(outcome.status == 0);
  const std::string missing_line = first_missing_line(shown, outcome.out);
  CAPTURE(missing_line);
  CHECK(missing_line.empty());
}

// Returns the scripts that ran. A guide's steps build on each other, so they share a folder.
std::set<std::string> run_pages(const std::vector<std::string>& pages) {
  const ManualFiles files;
  std::set<std::string> scripts;
  for (const std::string& page : pages) {
    CAPTURE(page);
    const auto guide_folder = page.starts_with("docs/guides/") ? std::make_unique<CopyOfFiles>(files) : nullptr;
    for (const Snippet& snippet : snippets_of(page)) {
      const std::string script = app::join(runnable_part(snippet), "\n");
      if (script.empty()) continue;
      const bool is_new = scripts.insert(script).second;
      if (guide_folder) {
        check_script(*guide_folder, script, snippet.output);
      } else if (is_new || !snippet.output.empty()) {
        check_script(CopyOfFiles(files), script, snippet.output);
      }
    }
  }
  return scripts;
}

// As GitHub makes them from the headings.
std::set<std::string> anchors_of(const std::string& page) {
  std::set<std::string> anchors;
  for (const std::string& heading : matches(source_file(page), R"((?:^|\n)#+ (.+))")) {
    std::string anchor;
    for (const unsigned char letter : heading) {
      if (letter == ' ') anchor += '-';
      if (std::isalnum(letter) || letter == '-' || letter == '_') anchor += static_cast<char>(std::tolower(letter));
    }
    anchors.insert(anchor);
  }
  return anchors;
}

}  // namespace

TEST_CASE("manual: every command of the README and the docs runs, and prints what they show") {
  const std::set<std::string> scripts = run_pages(markdown_pages());
  // One of each kind of place, lest a change of markup hide them: Slurm, Kubernetes, GitHub Actions, a console, a
  // script.
  for (const char* part : {"scontrol requeue", "--epochs \"", "--format sarif", "$data/", "so_far.tflite"}) {
    CAPTURE(part);
    CHECK(std::ranges::any_of(scripts, [&](const std::string& script) { return contains(script, part); }));
  }
}

TEST_CASE("manual: shown output may differ in its figures, but not in its words or its order") {
  const std::string printed = "Decoded 9 files\nSize: 1,024 B -> 0.5 KiB\n  boot  .  2\n";
  CHECK(first_missing_line({"Size: 240.2 KiB -> 1.5e-03 MiB", "sandal 25 1"}, printed).empty());
  CHECK(first_missing_line({"Decoded 9 pictures"}, printed) == "Decoded 9 pictures");
  CHECK(first_missing_line({"boot 1 2 3"}, printed) == "boot 1 2 3");
  CHECK(first_missing_line({"boot . 2", "Decoded 9 files"}, printed) == "Decoded 9 files");
  CHECK(std::ranges::any_of(snippets_of("README.md"), [](const Snippet& snippet) { return !snippet.output.empty(); }));
}

TEST_CASE("manual: every example of the man pages and of the help runs") {
  const std::set<std::string> scripts = run_pages(man_page_files());
  for (const app::Command& command : app::all_commands()) {
    for (const app::Example& example : command.examples) {
      CAPTURE(example.line);
      CHECK(scripts.contains(app::join(shell_commands(example.line), "\n")));
    }
  }
}

TEST_CASE("manual: each man page has examples and exit statuses") {
  for (const std::string& page : man_page_files()) {
    CAPTURE(page);
    CHECK(contains(source_file(page), "\n.SH EXIT STATUS\n"));
    CHECK_FALSE(snippets_of(page).empty());
  }
}

TEST_CASE("manual: links lead to a file and a heading, and the README lists every page") {
  for (const std::string& page : markdown_pages()) {
    CAPTURE(page);
    if (page != "README.md") CHECK(contains(source_file("README.md"), fmt::format("]({})", page)));
    for (const std::string& link : matches(source_file(page), R"(\]\((?!https?:)([^) ]+)\))")) {
      CAPTURE(link);
      const std::size_t mark = link.find('#');
      const std::string file =
          mark == 0 ? page : (std::filesystem::path(page).parent_path() / link.substr(0, mark)).string();
      const bool exists = std::filesystem::exists(source_tree / file);
      CHECK(exists);
      if (exists && mark != std::string::npos) CHECK(anchors_of(file).contains(link.substr(mark + 1)));
    }
  }
}

}  // namespace circlet::end_to_end
