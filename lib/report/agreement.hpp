#pragma once

#include <map>

#include "base/progress.hpp"
#include "store/document.hpp"
#include "table/categories.hpp"

namespace latent {

/// The adjusted Rand index between the results of runs, where those are on the same rows.
class RunAgreement {
public:
    /// Takes the next run, whose results are the entry `predicted`, if it has one. Returns its
    /// index with each earlier run, by their numbers from 0.
    std::map<Index, double> add(const store::Document& run, const std::string& predicted,
                                Progress& progress);

private:
    struct SameRows {
        store::Document first;
        std::map<Index, CodedColumn> results{};  ///< by run, in the order of the first one's rows
    };

    std::vector<SameRows> sets_;
    Index runs_ = 0;
};

}  // namespace latent
