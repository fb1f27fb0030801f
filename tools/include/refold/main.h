#pragma once

namespace refold {

// The whole refold program, with whatever mappers and reducers have been registered. Returns the
// exit status: 0 done, 1 failed or key not found, 2 wrong usage or spec.
int Main(int argc, char** argv);

}  // namespace refold
