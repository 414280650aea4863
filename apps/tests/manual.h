// The commands that the README, the docs and the man pages show.
#pragma once

#include <string>
#include <vector>

namespace circlet::end_to_end {

// Commands that a reader would run one after another, each on one line and without comments.
using Snippet = std::vector<std::string>;

// A file of the source tree.
std::string source_file(const std::string& name);

// README.md, CONTRIBUTING.md and docs/*.md.
std::vector<std::string> markdown_pages();
std::vector<std::string> man_page_files();

// The contents of a Markdown page's fenced blocks in one language.
std::vector<std::string> fenced_blocks(const std::string& page, const std::string& language);

// Of Markdown: sh and bash blocks, the prompts of console blocks, the commands in YAML blocks, and commands in the
// running text that name a model file or a script. Of a man page: the examples.
std::vector<Snippet> snippets_of(const std::string& page);

// Joins continued lines, and drops comments and extra spaces.
std::vector<std::string> shell_commands(const std::string& script);

// The text of each match's first group.
std::vector<std::string> matches(const std::string& text, const std::string& pattern);

}  // namespace circlet::end_to_end
