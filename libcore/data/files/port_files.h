// Matches data files to a model's inputs and outputs.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/port.h"

namespace circlet {

// Gives each port its argument, if it has one. "NAME=VALUE" goes to the port with that signature or tensor name, and
// the others fill the remaining ports in order. Throws, naming the setting `key` and listing the ports, at an unknown
// name, a port named twice or too many arguments. An existing path with '=' in it is not a name.
std::vector<std::optional<std::string>> assign_to_ports(std::span<const std::string> arguments,
                                                        std::span<const Port> ports, std::string_view key);

// For messages: "'image' FLOAT32 [1,28,28,1]", and several of those with commas between them.
std::string describe_port(const Port& port);
std::string describe_ports(std::span<const Port> ports);

}  // namespace circlet
