// The two uses of Clang: reading the headers of pk.include, and `pk2cpp check`.
#pragma once

#include <filesystem>
#include <string>

#include "driver/pipeline.hpp"
#include "runtime/process.hpp"

namespace pk2cpp {

/// Lets lowering read C++ headers; nothing is loaded until it does. `prefix` holds include/ and
/// lib/pk2cpp/. Of the user's `flags`, those that shape the meaning of C++ count. If their include
/// paths hold a Kokkos, no other is looked for.
void enable_clang(frontend::Options& options, const std::filesystem::path& prefix,
                  const runtime::Words& flags);

/// Translates, then has Clang compile the result. Throws runtime::Error if there is no Clang.
Translation check_file(const std::string& path, TranslateOptions options,
                       const std::filesystem::path& prefix, const runtime::Words& flags);

}  // namespace pk2cpp
