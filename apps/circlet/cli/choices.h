// Flags whose value is one of a few words.
#pragma once

#include <algorithm>
#include <string>

#include "cli/command.h"
#include "settings/choices.h"

namespace circlet::app {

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
