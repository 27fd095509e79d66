// The launches in array functions. Where it can be, a workunit is written out in independent loops,
// which fuse with the statements around them. Any other launch calls its launcher.
#pragma once

#include "frontend/names/catalogue.hpp"

namespace pk2cpp::frontend::pykokkos {

void add_inline_launches(Catalogue& catalogue);

}  // namespace pk2cpp::frontend::pykokkos
