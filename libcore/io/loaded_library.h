// A decoder's shared library, loaded when the first file needs it, so that other runs start without it.
#pragma once

#include <dlfcn.h>

#include <string>

#include "base/diagnostic.h"

namespace circlet {

// It stays loaded. `package` is Debian's. The wheel's copy has a name of its own, so that other code in the process
// does not get it in place of the system's.
class LoadedLibrary {
 public:
  LoadedLibrary(const char* name, const char* package) : name_(name) {
    handle_ = dlopen((std::string(name) + ".circlet").c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ == nullptr) handle_ = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (handle_ == nullptr) fail(Code::Io, "reading it needs {}, which cannot be loaded; install {}", name, package);
  }

  template <class Function>
  Function* find(const char* symbol) const {
    void* const address = dlsym(handle_, symbol);
    if (address == nullptr) fail(Code::Io, "reading it needs {}, which this {} lacks", symbol, name_);
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_ = nullptr;
  const char* name_;
};

// Declares a member with the name and type of a function in `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define CIRCLET_LOADED(function) decltype(&::function) function = library.find<decltype(::function)>(#function)

}  // namespace circlet
