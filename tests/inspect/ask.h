#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <string>
#include <vector>

#include "runner/inspect/inspect.h"
#include "tests/support/workspace.h"

namespace refold {

inline boost::json::value Parsed(const Sheet& sheet) {
  return boost::json::parse(sheet.AsJson().text());
}

inline Sheet Inspect(const Workspace& workspace, std::string_view view, Question question = {}) {
  question.limits.threads = workspace.options.limits.threads;
  return InspectView::Named(view).Answer(*View::Open(workspace.Load()), question, Monitor());
}

// Some columns of a table, a row per string, with paths as they stand below in/.
inline std::vector<std::string> RowsOf(const boost::json::value& answer, std::string_view table,
                                       const std::vector<std::string>& columns) {
  std::vector<std::string> rows;
  for (const boost::json::value& row : answer.at(table).as_array()) {
    std::string text;
    for (const std::string& column : columns) {
      const boost::json::value& cell = row.at(column);
      std::string shown = cell.is_string() ? std::string(cell.as_string()) : serialize(cell);
      if (column == "path" && shown.starts_with('/')) shown.erase(0, shown.rfind("/in/") + 4);
      text += (&column == columns.data() ? "" : " ") + shown;
    }
    rows.push_back(text);
  }
  return rows;
}

}  // namespace refold
