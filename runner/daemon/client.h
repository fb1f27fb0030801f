#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "runner/engine/monitor.h"

// How other commands reach the daemon that owns a job's state. Each gives nothing if no daemon
// does, or if it lets go before it answers, and throws the Error that the daemon met.
namespace refold {

// Waits for the result of an action (see Router::AddAction), or until `monitor` stops.
std::optional<std::string> AskDaemon(const std::filesystem::path& state, std::string_view action,
                                     std::string_view arguments, const Monitor& monitor);

// The JSON of /v1/jobs/NAME. Nothing, too, if the daemon is not ours to ask or takes a second.
std::optional<std::string> AskDaemonForStatus(const std::filesystem::path& state);

}  // namespace refold
