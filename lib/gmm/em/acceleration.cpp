#include "gmm/em/acceleration.hpp"

#include "math/linear_algebra.hpp"

namespace latent::gmm {
namespace {

/// The parameters in a fixed order.
template <class AnyMixture>
auto parts_of(AnyMixture& mixture) {
    const std::span weights(mixture.weights);
    return std::array{weights,
                      mixture.noise ? std::span(&mixture.noise->weight, 1) : weights.first(0),
                      mixture.means.values(), mixture.covariances.values()};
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

/// Per row, from the step δ of EM:  δπ/π,  π·Σ⁻¹·δμ  and  ½·π·Σ⁻¹·δΣ·Σ⁻¹.
Mixture gradient_of(const Mixture& current, Mixture step) {
    const Index width = current.dimensions();
    if (step.noise) step.noise->weight /= current.noise.value().weight;
    for_each_component(current, [&](Index k) {
        const double weight = current.weights[k] + step.weights[k];
        step.weights[k] /= current.weights[k];
        if (!current.has_matrices()) {
            for (Index d = 0; d < width; ++d) {
                const double precision = 1 / current.variance(k, d);
                step.means(k, d) *= weight * precision;
                step.variance(k, d) = step.variance(k, d) * precision * precision * weight / 2;
            }
            return;
        }
        const Matrix<double> precision = current.precision(k);
        const auto mean = product(step.means.view().row_range(k, 1), precision);
        const auto covariance = product(product(precision, step.matrix(k)), precision);
        for (Index d = 0; d < width; ++d) step.means(k, d) = weight * mean(0, d);
        std::ranges::transform(covariance.values(), step.covariances.row(k).begin(),
                               [&](double value) { return weight / 2 * value; });
    });
    return step;
}

/// Whether no weight or variance has fallen to a small part of that in `plain`.
bool is_tame(const Mixture& bold, const Mixture& plain) {
    constexpr double part = 0.3;
    for (Index k = 0; k < bold.components(); ++k) {
        if (!(bold.weights[k] > part * plain.weights[k] &&
              bold.exceeds(k, part, plain.covariances.row(k))))
            return false;
    }
    return true;
}

}  // namespace

std::optional<Mixture> Accelerator::propose(const Mixture& current, const Mixture& plain) {
    Point now{flattened(current), {}, {}};
    Mixture step = plain;
    shift(step, -1, now.parameters);
    now.step = flattened(step);
    now.gradient = flattened(gradient_of(current, std::move(step)));
    remember(now);
    if (differences_.empty()) return {};

    Vector beyond = direction(now);
    if (!(dot(beyond, now.gradient) > 0)) {
        differences_.clear();
        return {};
    }
    add_scaled(beyond, -1, now.step);
    Mixture bold = plain;
    shift(bold, reach_, beyond);
    for (int halvings = 1; !is_tame(bold, plain); ++halvings) {
        if (halvings > 5) return {};
        shift(bold, -reach_ / (1 << halvings), beyond);
    }
    // Without outliers the noise fades for ever, which need not hold the rest back.
    if (bold.noise)
        bold.noise->weight = std::max(bold.noise->weight, plain.noise.value().weight / 10);
    return bold;
}

void Accelerator::judge(bool taken) {
    reach_ = taken ? std::min(2 * reach_, 1.0) : reach_ / 4;
}

void Accelerator::remember(const Point& now) {
    auto change = std::exchange(last_, now);
    if (!change) return;
    for (std::size_t i = 0; i < now.step.size(); ++i) {
        change->parameters[i] = now.parameters[i] - change->parameters[i];
        change->gradient[i] -= now.gradient[i];
        change->step[i] -= now.step[i];
    }
    // Where the slope hardly falls, or rises as it does near a saddle, it is taken to fall by a
    // part. The next step in that direction is then a few times the last.
    const double slope = dot(change->parameters, now.gradient);
    const double lacking = slope > 0 ? 0.25 - dot(change->parameters, change->gradient) / slope : 0;
    if (lacking > 0) {
        add_scaled(change->gradient, lacking, now.gradient);
        add_scaled(change->step, lacking, now.step);
    }
    if (!(dot(change->parameters, change->gradient) > 0)) return;
    differences_.push_front(std::move(*change));
    const Index memory = std::clamp<Index>(4'000'000 / std::ssize(now.step), 1, 10);
    if (std::ssize(differences_) > memory) differences_.pop_back();
}

/// The two loops of L-BFGS. Since EM's step is linear in the gradient, it can follow along.
Accelerator::Vector Accelerator::direction(const Point& now) const {
    Vector gradient = now.gradient;
    Vector result = now.step;
    std::vector<std::pair<double, double>>
        terms;  // the part along each difference, and its curvature
    for (const Point& change : differences_) {
        const double curvature = dot(change.parameters, change.gradient);
        const double part = dot(change.parameters, gradient) / curvature;
        add_scaled(gradient, -part, change.gradient);
        add_scaled(result, -part, change.step);
        terms.emplace_back(part, curvature);
    }
    for (Index i = std::ssize(terms) - 1; i >= 0; --i) {
        const auto [part, curvature] = terms[i];
        add_scaled(result, part - dot(differences_[i].gradient, result) / curvature,
                   differences_[i].parameters);
    }
    return result;
}

}  // namespace latent::gmm
