#pragma once

#include <deque>

#include "gmm/model/mixture.hpp"

namespace latent::gmm {

/// L-BFGS steps with EM as the preconditioner (after Jamshidian and Jennrich 1997). The EM step is
/// the gradient times the inverse complete-data information, so the gradient needs no further pass.
class Accelerator {
public:
    /// A mixture that should be more likely than `em_update`, the M-step's successor to `current`.
    /// It may violate its model and the floor. Empty until there is a history.
    std::optional<Mixture> propose(const Mixture& current, const Mixture& em_update);

    /// Call with the outcome of each proposal.
    void adapt_step_size(bool accepted);

    void serialize(auto& archive) { archive(last_, history_, step_size_); }

private:
    using Vector = std::vector<double>;

    /// An iterate, or the difference between two.
    struct Point {
        void serialize(auto& archive) { archive(parameters, gradient, step); }

        Vector parameters;
        Vector gradient;
        Vector step;  // of EM
    };

    void update_history(const Point& now);
    Vector direction(const Point& now) const;

    std::optional<Point> last_;
    std::deque<Point> history_;  // newest first; gradient and step have their signs reversed
    double step_size_ = 1;
};

}  // namespace latent::gmm
