// Passes Ctrl-C on to a running launch. Python itself would act on it only afterwards.
#pragma once

namespace pk2cpp::python {

/// Has Ctrl-C reach the runtime, if it raises KeyboardInterrupt. False in any but the main thread.
bool listen_for_interrupts();

}  // namespace pk2cpp::python
