#include "cli/completions.h"

#include <algorithm>
#include <array>

#include "term/text.h"

namespace circlet::app {
namespace {

constexpr std::string_view generated_notice =
    "# Generated from the declarations in apps/circlet by the generated-docs build target.\n";

// Where it offers nothing, `-o default` completes file names.
constexpr std::string_view bash_script = R"({}_circlet() {{
  local current=$2 previous=$3 words=
  if [[ $previous == = ]]; then previous=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  if ((COMP_CWORD == 1)); then
    words='{}--help --version'
    compopt +o default
  else
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _circlet circlet
)";

constexpr std::string_view zsh_script = R"(#compdef circlet
{}if ((CURRENT == 2)); then
  local -a commands=(
{}  )
  _describe command commands || compadd -- --help --version
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)";

bool takes_path(const Flag& flag) {
  constexpr std::array path_words{"FILE", "PATH", "OUT", "OTHER", "DIR"};
  return std::ranges::any_of(path_words,
                             [&](const char* word) { return flag.value_name.find(word) != std::string::npos; });
}

std::vector<Flag> flags_to_complete(const Command& command) {
  std::vector<Flag> flags;
  for (const FlagGroup& group : command.groups) {
    for (const Flag& flag : group.flags) {
      flags.push_back(flag);
      if (flag.is_switch() && flag.set) flags.push_back({.name = flag.opposite(), .help = "Undo " + flag.name + "."});
      if (flag.short_name.empty()) continue;
      flags.push_back(flag);
      flags.back().name = flag.short_name;
    }
  }
  return flags;
}

std::string bash_case(const Command& command) {
  std::string text = fmt::format("      {})\n        case $previous in\n", command.name);
  std::vector<std::string> names, without_suggestions;
  for (const Flag& flag : flags_to_complete(command)) {
    names.push_back(flag.name);
    if (!flag.choices.empty()) {
      text += fmt::format("          {}) words='{}'; compopt +o default ;;\n", flag.name, join(flag.choices, " "));
    } else if (!flag.is_switch() && !takes_path(flag)) {
      without_suggestions.push_back(flag.name);
    }
  }
  if (!without_suggestions.empty()) {
    text += fmt::format("          {}) compopt +o default ;;\n", join(without_suggestions, "|"));
  }
  return text + fmt::format("          *) [[ $current == -* ]] && words='{}' ;;\n        esac ;;\n", join(names, " "));
}

// For use between single quotes, inside a specification of _arguments or _describe.
std::string zsh_escaped(std::string_view text) {
  std::string out;
  for (const char letter : text) {
    if (std::string_view("[]:\\").find(letter) != std::string_view::npos) out += '\\';
    if (letter == '\'') out += R"('\')";
    out += letter;
  }
  return out;
}

std::string zsh_flag(const Flag& flag) {
  const std::string_view first_sentence = std::string_view(flag.help).substr(0, flag.help.find(". "));
  const bool takes_value = !flag.is_switch();
  const std::string head = fmt::format("{}{}{}[{}]", flag.repeats() ? "*" : "", flag.name,
                                       takes_value && flag.name.starts_with("--") ? "=" : "",
                                       zsh_escaped(first_sentence.substr(0, first_sentence.find_last_not_of('.') + 1)));
  if (!takes_value) return fmt::format("'{}'", head);
  const std::string action = !flag.choices.empty() ? fmt::format("({})", join(flag.choices, " "))
                             : takes_path(flag)    ? "_files"
                                                   : " ";
  return fmt::format("'{}:{}:{}'", head, zsh_escaped(flag.value_name), action);
}

std::string zsh_case(const Command& command) {
  std::string text = fmt::format("  {})\n    _arguments \\\n", command.name);
  for (const Flag& flag : flags_to_complete(command)) text += fmt::format("      {} \\\n", zsh_flag(flag));
  if (!command.takes_model) return text + "      ;;\n";
  return text + fmt::format("      '{}:model:_files' ;;\n", command.takes_many_models ? "*" : "");
}

}  // namespace

std::string bash_completion(std::span<const Command> commands) {
  std::string names, cases;
  for (const Command& command : commands) {
    names += fmt::format("{} ", command.name);
    cases += bash_case(command);
  }
  return fmt::format(bash_script, generated_notice, names, cases);
}

std::string zsh_completion(std::span<const Command> commands) {
  std::string names, cases;
  for (const Command& command : commands) {
    names += fmt::format("    '{}:{}'\n", command.name, zsh_escaped(command.summary));
    cases += zsh_case(command);
  }
  return fmt::format(zsh_script, generated_notice, names, cases);
}

}  // namespace circlet::app
