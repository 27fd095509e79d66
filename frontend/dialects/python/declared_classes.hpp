// The functions of `dataclasses` and `collections` that declare classes or copy their objects.
#pragma once

#include "frontend/names/catalogue.hpp"

namespace pk2cpp::frontend::python {

void add_declared_classes(Catalogue& catalogue);

}  // namespace pk2cpp::frontend::python
