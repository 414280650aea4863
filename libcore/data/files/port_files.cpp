#include "data/files/port_files.h"

#include <unistd.h>

#include <algorithm>

#include "base/diagnostic.h"

namespace circlet {
namespace {

struct NamedArgument {
  std::size_t port = 0;
  std::string value;
};

// Names and paths may both hold '=', so each port's names are tried as a prefix.
std::optional<NamedArgument> find_named_port(const std::string& argument, std::span<const Port> ports) {
  for (const auto name_of : {&Port::signature_name, &Port::name}) {
    for (std::size_t i = 0; i < ports.size(); ++i) {
      const std::string& name = ports[i].*name_of;
      if (!name.empty() && argument.starts_with(name + '=')) return NamedArgument{i, argument.substr(name.size() + 1)};
    }
  }
  return std::nullopt;
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

// Or a file yet to be written, in a folder such as "lr=0.1".
bool is_path(const std::string& argument) {
  const auto equals = argument.find('='), slash = argument.rfind('/');
  if (equals == argument.npos || exists(argument)) return true;
  return slash != argument.npos && exists(argument.substr(0, slash + 1));
}

}  // namespace

std::vector<std::optional<std::string>> assign_to_ports(std::span<const std::string> arguments,
                                                        std::span<const Port> ports, std::string_view key) {
  const Message setting = Message::naming(key);
  std::vector<std::optional<std::string>> assigned(ports.size());
  std::vector<std::string> unnamed;
  for (const std::string& argument : arguments) {
    if (auto named = exists(argument) ? std::nullopt : find_named_port(argument, ports)) {
      if (assigned[named->port]) {
        fail(Code::BadData, "{} is given twice for {}; the model has {}", setting, describe_port(ports[named->port]),
             describe_ports(ports));
      }
      assigned[named->port] = std::move(named->value);
    } else if (is_path(argument)) {
      unnamed.push_back(argument);
    } else {
      fail(Code::BadData, "{} {}: nothing is named '{}'; the model has {}", setting, argument,
           argument.substr(0, argument.find('=')), describe_ports(ports));
    }
  }
  if (arguments.size() > ports.size()) {
    fail(Code::BadData, "{} is given too often: expected at most {}, found {}; the model has {}", setting, ports.size(),
         arguments.size(), describe_ports(ports));
  }
  auto next = unnamed.begin();
  for (auto& value : assigned) {
    if (!value && next != unnamed.end()) value = std::move(*next++);
  }
  return assigned;
}

std::string describe_port(const Port& port) {
  return fmt::format("'{}' {} {}", port.signature_name.empty() ? port.name : port.signature_name, to_string(port.type),
                     to_string(port.shape));
}

std::string describe_ports(std::span<const Port> ports) {
  std::string text;
  for (const Port& port : ports) text += (text.empty() ? "" : ", ") + describe_port(port);
  return text.empty() ? "none" : text;
}

}  // namespace circlet
