#pragma once

#include "refold/registry.h"

namespace refold {

// Adds the `exec` mapper and reducer to the registry, once however often it is called.
void RegisterExec();

MapperType ExecMapperType();
ReducerType ExecReducerType();

// The same two with the further options that Hadoop's command line needs. No spec can name them.
MapperType StreamingMapperType();
ReducerType StreamingReducerType();

}  // namespace refold
