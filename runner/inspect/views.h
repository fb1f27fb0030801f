#pragma once

#include "runner/inspect/inspect.h"

// docs/inspection.md describes what each view shows.
namespace refold {

void InspectStatus(const Inspection& inspection, Sheet& sheet);
void InspectFiles(const Inspection& inspection, Sheet& sheet);
void InspectHistory(const Inspection& inspection, Sheet& sheet);
void InspectStorage(const Inspection& inspection, Sheet& sheet);

void InspectShuffle(const Inspection& inspection, Sheet& sheet);
void InspectKey(const Inspection& inspection, Sheet& sheet);
void InspectSkew(const Inspection& inspection, Sheet& sheet);

void InspectWhy(const Inspection& inspection, Sheet& sheet);
void InspectSkipped(const Inspection& inspection, Sheet& sheet);

}  // namespace refold
