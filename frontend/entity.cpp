#include "frontend/entity.hpp"

#include "frontend/lowering.hpp"

namespace pk2cpp::frontend {

Value Entity::attribute(Context& cx, const std::string& /*name*/, Span span) const {
  cx.unsupported(span, "an attribute of " + description());
}

Value Entity::call(Context& cx, const Arguments& arguments) const {
  cx.unsupported(arguments.span, "calling " + description());
}

}  // namespace pk2cpp::frontend
