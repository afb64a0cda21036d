#pragma once

// What `update` prints.

#include <string>
#include <vector>

#include "baseline/update.hpp"
#include "report/terminal.hpp"

namespace paceline {

struct UpdateRow {
  std::string name;
  std::string device;
  Change change = Change::unchanged;
  Number from_us;
  Number to_us;
  std::string note;
  std::vector<std::string> details;
  std::size_t cases = 1;
};

/// `result` has been explained.
UpdateRow describe_update(const CaseResult& result, const Update& update, const Consent& consent);

/// Makes one row of the traced tests that have the same change and note.
void fold_traces(std::vector<UpdateRow>& rows, const std::string& suite);

/// A table of what `update` changed or would not, the reasons, and a count of the rest.
std::string describe_updates(const std::vector<UpdateRow>& rows, const Consent& consent,
                             const Printing& printing);

}  // namespace paceline
