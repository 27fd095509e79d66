// The values of string literals, f-strings included.
#pragma once

#include <functional>

#include "frontend/syntax/tokens.hpp"

namespace pk2cpp::syntax {

using ParseExpression = std::function<Expr(Tokens)>;

/// Joins adjacent string tokens into one String, OpaqueString or FString.
Expr parse_strings(const SourceFile& file, Tokens tokens, const ParseExpression& parse_field);

}  // namespace pk2cpp::syntax
