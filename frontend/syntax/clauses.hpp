// Parses one simple statement, or one header of a compound statement.
#pragma once

#include "frontend/syntax/fragment.hpp"

namespace pk2cpp::syntax {

/// The position of the first `symbol` outside brackets and lambdas' parameters, or `tokens.size()`.
std::size_t find_outer(Tokens tokens, std::string_view symbol);

Stmt parse_simple_statement(Grammar& grammar, Tokens tokens);

/// Parses `def name(...):`, leaving the body and the decorators empty.
Function parse_function_header(Grammar& grammar, Tokens tokens);

/// Parses any other header, up to its colon, into a statement without blocks. A header that
/// continues a statement, such as `elif`, gives the expressions that it adds to it.
Stmt parse_header(Grammar& grammar, Tokens tokens);

}  // namespace pk2cpp::syntax
