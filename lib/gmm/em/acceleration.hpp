#pragma once

#include <deque>

#include "gmm/model/mixture.hpp"

namespace latent::gmm {

/// Quasi-Newton steps (L-BFGS) with EM as their preconditioner, after Jamshidian and Jennrich.
/// The step of EM is the gradient divided by the information that labelled rows would carry, so the
/// gradient comes from it without a further pass.
class Accelerator {
public:
    /// A mixture that should be likelier than `plain`, EM's own successor to `current`. It may
    /// break its model and the floor. Nothing until the course of the climb is known.
    std::optional<Mixture> propose(const Mixture& current, const Mixture& plain);

    /// Whether the last proposal was taken, which sets how bold the next one is.
    void judge(bool taken);

    void serialize(auto& archive) { archive(last_, differences_, reach_); }

private:
    using Vector = std::vector<double>;

    /// A place on the climb, or the difference between two.
    struct Point {
        void serialize(auto& archive) { archive(parameters, gradient, step); }

        Vector parameters;
        Vector gradient;
        Vector step;  // of EM
    };

    void remember(const Point& now);
    Vector direction(const Point& now) const;

    std::optional<Point> last_;
    std::deque<Point> differences_;  // newest first; gradient and step as their fall
    double reach_ = 1;
};

}  // namespace latent::gmm
