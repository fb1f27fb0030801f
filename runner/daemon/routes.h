#pragma once

#include "runner/daemon/router.h"

// The API, a file for each part. docs/api.md describes it.
namespace refold {

void AddStatusRoutes(Router& router);
void AddMetricsRoute(Router& router);
void AddKeyRoutes(Router& router);
void AddChangesRoute(Router& router);
void AddCatchUpAction(Router& router);
void AddInspectRoutes(Router& router);

inline void AddRoutes(Router& router) {
  AddKeyRoutes(router);
  AddChangesRoute(router);
  AddStatusRoutes(router);
  AddMetricsRoute(router);
  AddCatchUpAction(router);
  AddInspectRoutes(router);
}

}  // namespace refold
