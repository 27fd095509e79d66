// What the schedules of dataflow programs use.
#pragma once

#include <pk2cpp/dataflow/gpu.hpp>
#include <pk2cpp/dataflow/host.hpp>
#include <pk2cpp/dataflow/product.hpp>
#include <pk2cpp/dataflow/storage.hpp>
