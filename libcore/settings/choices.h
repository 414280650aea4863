// Settings whose value is one of a few words. Reports spell a value as its setting does.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "settings/settings.h"

namespace circlet {

template <class T>
using Choices = std::vector<std::pair<std::string, T>>;

template <class T>
const std::string& word_for(const Choices<T>& choices, T value) {
  return std::ranges::find(choices, value, &Choices<T>::value_type::second)->first;
}

template <class T>
std::vector<std::string> words_of(const Choices<T>& choices) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) words.push_back(choice.first);
  return words;
}

// Those that reports name. They stand in the table, with their rows.
const Choices<kernels::Loss>& loss_choices();
const Choices<kernels::Optimizer>& optimizer_choices();
const Choices<Schedule::Curve>& schedule_choices();

}  // namespace circlet
