#include "runner/exec/exec.h"

#include <mutex>

namespace refold {

void RegisterExec() {
  static std::once_flag once;
  std::call_once(once, [] {
    RegisterMapper(ExecMapperType());
    RegisterReducer(ExecReducerType());
  });
}

}  // namespace refold
