// Finds the files that label files name, although those were often written on another machine.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace circlet {

// With slashes for backslashes.
std::filesystem::path portable_path(std::string_view written);

// The longest ending of `written` that exists under one of the roots, the first of them winning. An ending has at least
// `least_names` names. A file's extension may be in the other case.
std::optional<std::string> find_under(std::span<const std::filesystem::path> roots, std::string_view written,
                                      std::size_t least_names = 1);

// The file or subfolder with one of these names, in any case; the first name wins. They are given in lower case.
std::optional<std::filesystem::path> entry_named(const std::filesystem::path& folder,
                                                 std::initializer_list<std::string_view> names);

// The least, by name, of the files directly in the folder that pass the test.
std::optional<std::filesystem::path> least_file_in(const std::filesystem::path& folder,
                                                   const std::function<bool(const std::filesystem::path&)>& test);

// Whether a file with this extension is in the folder, at any depth.
bool holds_extension(const std::filesystem::path& folder, std::string_view extension);

bool is_folder(const std::filesystem::path& path);

// Also of "." and "..".
std::filesystem::path folder_above(const std::filesystem::path& path);

}  // namespace circlet
