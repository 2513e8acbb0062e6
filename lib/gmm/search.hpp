#pragma once

#include <functional>
#include <optional>

#include "base/progress.hpp"
#include "gmm/em.hpp"

namespace latent::gmm {

struct SearchOptions {
    Index restarts = 10;
    Index max_iterations = 2000;
    double tolerance = 1e-8;  ///< on Em::projected_gain(); 0 never stops early
};

/// EM from several starts. Each runs until it is nearly settled, and the best then runs to the end.
class Search {
public:
    using Starter = std::function<Em(Index restart)>;

    Search(const Problem& problem, const SearchOptions& options, Starter starter,
           Progress& progress);

    bool done() const;
    /// One pass over the data. An Error once every start has failed.
    void step();

    const Em& best() const { return best_.value(); }
    bool converged() const;

    Record save() const;
    void restore(const Record& state);

private:
    bool settled(const Em& run, double tolerance) const;
    void try_start();
    void report(const Em& run, double tolerance);

    const Problem& problem_;
    SearchOptions options_;
    Starter starter_;
    Progress& progress_;
    Index restart_ = 0;
    std::optional<Em> trial_;
    std::optional<Em> best_;
    double fraction_ = 0;
};

}  // namespace latent::gmm
