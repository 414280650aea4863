// Flags whose value is one of a few words. Reports spell a value as its flag does.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.h"

namespace circlet::app {

template <class T>
using Choices = std::vector<std::pair<std::string, T>>;

template <class T>
const std::string& word_for(const Choices<T>& choices, T value) {
  return std::ranges::find(choices, value, &Choices<T>::value_type::second)->first;
}

// Completes `flag` with its words, and with a setter that calls store(request, value).
template <class T, class Store>
Flag choice_flag(Flag flag, const Choices<T>& choices, Store store) {
  for (const auto& choice : choices) flag.choices.push_back(choice.first);
  flag.set = [choices, store](Request& request, const std::string& word) {
    store(request, std::ranges::find(choices, word, &Choices<T>::value_type::first)->second);
  };
  return flag;
}

}  // namespace circlet::app
