// From the bytes of a file to the text that Python would read in them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ir/diagnostics.hpp"

namespace pk2cpp::syntax {

/// Honours a byte-order mark and a `coding:` line, and makes every line end in a line feed.
/// Returns null after reporting an error.
const SourceFile* decode(const std::string& path, std::string_view bytes, Sources& sources,
                         Diagnostics& diagnostics);

/// The same for a file on disk.
const SourceFile* load(const std::string& path, Sources& sources, Diagnostics& diagnostics);

}  // namespace pk2cpp::syntax
