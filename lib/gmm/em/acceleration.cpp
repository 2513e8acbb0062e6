#include "gmm/em/acceleration.hpp"

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"

namespace latent::gmm {
namespace {

constexpr double min_shrinkage = 0.3;   // of a weight or variance, relative to the EM update
constexpr int max_halvings = 5;         // of a step that shrinks one further
constexpr double min_curvature = 0.25;  // relative to the slope; Powell's damping enforces it
constexpr Index max_history = 10;
constexpr Index max_history_parameters = 4'000'000;  // bounds its memory

/// The parameters in a fixed order.
template <class AnyMixture>
auto parts_of(AnyMixture& mixture) {
    const std::span weights(mixture.weights);
    return std::array{weights,
                      mixture.noise ? std::span(&mixture.noise->weight, 1) : weights.first(0),
                      mixture.means.values(), mixture.covariances.values(),
                      mixture.categories.probabilities.values()};
}

std::vector<double> flattened(const Mixture& mixture) {
    std::vector<double> all;
    for (const auto part : parts_of(mixture)) all.insert(all.end(), part.begin(), part.end());
    return all;
}

/// mixture += factor · direction
void shift(Mixture& mixture, double factor, std::span<const double> direction) {
    for (const auto part : parts_of(mixture)) {
        add_scaled(part, factor, direction);
        direction = direction.subspan(part.size());
    }
}

/// The gradient per row, from the EM step δ:  δπ/π,  π·Σ⁻¹·δμ,  ½·π·Σ⁻¹·δΣ·Σ⁻¹  and  π·δp/p.
Mixture gradient_of(const Mixture& current, Mixture step) {
    if (step.noise) step.noise->weight /= current.noise.value().weight;
    for_each_component(current, [&](Index k) {
        const double weight = current.weights[k] + step.weights[k];
        step.weights[k] /= current.weights[k];
        if (!current.categories.empty())
            as_eigen(step.categories.probabilities.row(k)).array() *=
                weight / as_eigen(current.categories.probabilities.row(k)).array();
        auto mean = as_eigen(step.means.row(k)).array();
        auto covariance = as_eigen(step.covariances.row(k)).array();
        if (current.has_matrices()) {
            const Matrix<double> precision = cross_product(current.whitening(k));
            mean =
                weight * as_eigen(product(step.means.view().row_range(k, 1), precision).values());
            covariance = weight / 2 *
                         as_eigen(product(product(precision, step.matrix(k)), precision).values());
        } else {
            const auto precision = as_eigen(current.covariances.row(k)).array().inverse();
            mean *= weight * precision;
            covariance = covariance * precision * precision * weight / 2;
        }
    });
    return step;
}

bool is_safe_step(const Mixture& proposal, const Mixture& em_update) {
    for (Index k = 0; k < proposal.components(); ++k) {
        if (!(proposal.weights[k] > min_shrinkage * em_update.weights[k] &&
              proposal.exceeds(k, min_shrinkage, em_update.covariances.row(k))))
            return false;
    }
    return true;
}

}  // namespace

std::optional<Mixture> Accelerator::propose(const Mixture& current, const Mixture& em_update) {
    Point now{flattened(current), {}, {}};
    Mixture step = em_update;
    shift(step, -1, now.parameters);
    now.step = flattened(step);
    now.gradient = flattened(gradient_of(current, std::move(step)));
    update_history(now);
    if (history_.empty()) return {};

    Vector extrapolation = direction(now);
    if (!(dot(extrapolation, now.gradient) > 0)) {
        history_.clear();
        return {};
    }
    add_scaled(extrapolation, -1, now.step);
    Mixture proposal = em_update;
    shift(proposal, step_size_, extrapolation);
    for (int halvings = 1; !is_safe_step(proposal, em_update); ++halvings) {
        if (halvings > max_halvings) return {};
        shift(proposal, -step_size_ / (1 << halvings), extrapolation);
    }
    // Without outliers the noise weight tends to 0, so it is clamped rather than limiting the step.
    if (auto& noise = proposal.noise)
        noise->weight = std::max(noise->weight, em_update.noise.value().weight / 10);
    // So may the probability of a level.
    auto probabilities = as_eigen(proposal.categories.probabilities);
    probabilities = probabilities.cwiseMax(as_eigen(em_update.categories.probabilities) / 10);
    return proposal;
}

void Accelerator::adapt_step_size(bool accepted) {
    step_size_ = accepted ? std::min(2 * step_size_, 1.0) : step_size_ / 4;
}

void Accelerator::update_history(const Point& now) {
    auto change = std::exchange(last_, now);
    if (!change) return;
    as_eigen(change->parameters) = as_eigen(now.parameters) - as_eigen(change->parameters);
    as_eigen(change->gradient) -= as_eigen(now.gradient);
    as_eigen(change->step) -= as_eigen(now.step);
    // At low curvature, as near a saddle, damping limits a step to a few times the last.
    const double slope = dot(change->parameters, now.gradient);
    const double damping =
        slope > 0 ? min_curvature - dot(change->parameters, change->gradient) / slope : 0;
    if (damping > 0) {
        add_scaled(change->gradient, damping, now.gradient);
        add_scaled(change->step, damping, now.step);
    }
    if (!(dot(change->parameters, change->gradient) > 0)) return;
    history_.push_front(std::move(*change));
    const Index memory =
        std::clamp<Index>(max_history_parameters / std::ssize(now.step), 1, max_history);
    if (std::ssize(history_) > memory) history_.pop_back();
}

/// The L-BFGS two-loop recursion, also applied to the EM step, which is linear in the gradient.
Accelerator::Vector Accelerator::direction(const Point& now) const {
    Vector gradient = now.gradient;
    Vector result = now.step;
    std::vector<std::pair<double, double>> terms;  // coefficient and curvature
    for (const Point& change : history_) {
        const double curvature = dot(change.parameters, change.gradient);
        const double coefficient = dot(change.parameters, gradient) / curvature;
        add_scaled(gradient, -coefficient, change.gradient);
        add_scaled(result, -coefficient, change.step);
        terms.emplace_back(coefficient, curvature);
    }
    for (Index i = std::ssize(terms) - 1; i >= 0; --i) {
        const auto [coefficient, curvature] = terms[i];
        add_scaled(result, coefficient - dot(history_[i].gradient, result) / curvature,
                   history_[i].parameters);
    }
    return result;
}

}  // namespace latent::gmm
