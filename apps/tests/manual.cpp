#include "manual.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <regex>

#include "scratch.h"
#include "term/text.h"

namespace circlet::end_to_end {
namespace {

std::string replaced(const std::string& text, const std::string& pattern, const std::string& replacement) {
  return std::regex_replace(text, std::regex(pattern), replacement);
}

std::vector<std::string> pages_in(const std::string& folder, const std::string& extension) {
  std::vector<std::string> pages;
  for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(CIRCLET_SOURCE) / folder)) {
    if (entry.path().extension() == extension) pages.push_back(folder / entry.path().filename());
  }
  std::ranges::sort(pages);
  return pages;
}

// What lies between each line `open` and the next line `close`, which may be indented.
std::vector<std::string> blocks_between(const std::string& text, const std::string& open, const std::string& close) {
  std::vector<std::string> blocks;
  bool is_inside = false;
  for (const std::string& line : split(text, '\n')) {
    const std::string mark = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    if (is_inside && mark == close) {
      is_inside = false;
    } else if (is_inside) {
      blocks.back().append(line).append("\n");
    } else if (mark == open) {
      is_inside = true;
      blocks.emplace_back();
    }
  }
  return blocks;
}

std::vector<std::string> man_scripts(const std::string& page) {
  std::vector<std::string> scripts = blocks_between(source_file(page), ".EX", ".EE");
  for (std::string& script : scripts) {
    script = replaced(replaced(replaced(script, R"(\\-)", "-"), R"(\\\(aq)", "'"), R"(\\e)", "\\");
  }
  return scripts;
}

std::vector<std::string> markdown_scripts(const std::string& page) {
  std::vector<std::string> scripts;
  const auto add = [&](const std::vector<std::string>& more) {
    scripts.insert(scripts.end(), more.begin(), more.end());
  };
  for (const char* language : {"sh", "bash", "shell"}) add(fenced_blocks(page, language));
  for (const std::string& block : fenced_blocks(page, "console")) {
    add({app::join(matches(replaced(block, R"(\\\n)", ""), R"((?:^|\n)\$ (.+))"), "\n")});
  }
  for (const std::string& block : fenced_blocks(page, "yaml")) {
    add(matches(block, R"(\brun: (.+))"));
    // pre-commit appends the files that changed.
    for (const std::string& entry : matches(block, R"(\bentry: (.+))")) add({entry + " model.tflite"});
    for (const std::string& list : matches(block, R"(\bcommand: \[([^\]]+)\])")) add({replaced(list, R"(,\s+)", " ")});
  }
  const std::string text = source_file(page);
  add(matches(text, R"(`(circlet [a-z-]+ \w+\.(?:tflite|circle)[^`]*)`)"));
  add(matches(text, R"(`((?:(?:python3? )?scripts/|\.ci/|cmake --|cpack --)[^`]*)`)"));
  return scripts;
}

}  // namespace

std::string source_file(const std::string& name) {
  std::ifstream file(std::filesystem::path(CIRCLET_SOURCE) / name);
  if (!file) throw std::runtime_error("cannot read " + name);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<std::string> markdown_pages() {
  std::vector<std::string> pages = pages_in("docs", ".md");
  pages.insert(pages.begin(), {"README.md", "CONTRIBUTING.md"});
  return pages;
}

std::vector<std::string> man_page_files() { return pages_in("man", ".1"); }

std::vector<std::string> fenced_blocks(const std::string& page, const std::string& language) {
  return blocks_between(source_file(page), "```" + language, "```");
}

std::vector<Snippet> snippets_of(const std::string& page) {
  std::vector<Snippet> snippets;
  for (const std::string& script : page.ends_with(".md") ? markdown_scripts(page) : man_scripts(page)) {
    snippets.push_back(shell_commands(script));
  }
  return snippets;
}

std::vector<std::string> shell_commands(const std::string& script) {
  std::vector<std::string> commands;
  for (const std::string& line : split(replaced(script, R"(\\\n)", " "), '\n')) {
    std::vector<std::string> words = split(line, ' ');
    words.erase(std::ranges::find_if(words, [](const std::string& word) { return word[0] == '#'; }), words.end());
    if (!words.empty()) commands.push_back(app::join(words, " "));
  }
  return commands;
}

std::vector<std::string> matches(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

}  // namespace circlet::end_to_end
