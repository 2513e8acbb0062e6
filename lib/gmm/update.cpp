#include "gmm/update.hpp"

#include <cmath>
#include <numeric>

#include "base/threads.hpp"

namespace latent::gmm {
namespace {

constexpr double empty_mass = 0.01;  // of one row

/// μ = centre + δ and Σ = Σ r·d·dᵀ / n − δ·δᵀ, with δ = Σ r·d / n. Since the centre is the previous
/// mean, δ is small and nothing cancels.
void estimate(const Pass& pass, Index k, Mixture& mixture) {
    const Statistics& statistics = pass.statistics;
    const double mass = statistics.mass[k];
    const Index size = mixture.dimensions();
    const auto shift = [&](Index d) { return statistics.sums(k, d) / mass; };
    for (Index i = 0; i < size; ++i) {
        mixture.means(k, i) = pass.centres(k, i) + shift(i);
        if (!mixture.has_matrices()) {
            mixture.variance(k, i) = statistics.squares(k, i) / mass - shift(i) * shift(i);
            continue;
        }
        for (Index j = 0; j <= i; ++j) {
            mixture.matrix(k)(i, j) =
                statistics.squares(k, i * size + j) / mass - shift(i) * shift(j);
            mixture.matrix(k)(j, i) = mixture.matrix(k)(i, j);
        }
    }
}

/// Turns each component's own covariance into that of the mixture's model.
void constrain(Mixture& mixture) {
    if (mixture.model == Covariance::spherical) {
        for (Index k = 0; k < mixture.components(); ++k) {
            const auto row = mixture.covariances.row(k);
            std::ranges::fill(
                row, std::reduce(row.begin(), row.end()) / static_cast<double>(row.size()));
        }
    } else if (mixture.model == Covariance::tied) {
        std::vector<double> pooled(mixture.covariances.columns());
        for (Index k = 0; k < mixture.components(); ++k) {
            for (Index i = 0; i < std::ssize(pooled); ++i)
                pooled[i] += mixture.weights[k] * mixture.covariances(k, i);
        }
        for (Index k = 0; k < mixture.components(); ++k)
            std::ranges::copy(pooled, mixture.covariances.row(k).begin());
    }
}

/// Splits the heaviest component that is above the floor, along the column that is farthest above.
void reseed(Index empty, std::span<const double> floor, Update& result) {
    Mixture& mixture = result.mixture;
    const auto claim = [&](Index k) {
        return mixture.weights[k] * (result.bounds[k] == Bound::free ? 1 : 1e-6);
    };
    Index donor = 0;
    for (Index k = 1; k < mixture.components(); ++k) donor = claim(k) > claim(donor) ? k : donor;
    const auto room = [&](Index d) { return mixture.variance(donor, d) / floor[d]; };
    Index column = 0;
    for (Index d = 1; d < mixture.dimensions(); ++d) column = room(d) > room(column) ? d : column;

    mixture.weights[donor] /= 2;
    mixture.copy_component(empty, mixture, donor);
    result.bounds[empty] = result.bounds[donor];
    const double variance = mixture.variance(donor, column);
    for (Index d = 0; d < mixture.dimensions(); ++d) {
        const double covariance = mixture.has_matrices() ? mixture.matrix(donor)(column, d)
                                  : d == column          ? variance
                                                         : 0;
        mixture.means(empty, d) += covariance / std::sqrt(variance) / 2;
        mixture.means(donor, d) -= covariance / std::sqrt(variance) / 2;
    }
    ++result.reseeded;
}

}  // namespace

Update update(const Pass& pass, Covariance model, std::span<const double> floor, Type arithmetic) {
    const Index components = pass.centres.rows();
    Update result{Mixture(model, components, pass.centres.columns()),
                  std::vector(components, Bound::free)};
    Mixture& mixture = result.mixture;
    const auto for_each_filled = [&](Callback<void(Index)> work) {
        parallel_ranges(components, divide_up(8192, mixture.covariances.columns()),
                        [&](Index first, Index count) {
                            for (Index k = first; k < first + count; ++k) {
                                if (mixture.weights[k] > 0) work(k);
                            }
                        });
    };

    std::ranges::replace_copy_if(
        pass.statistics.mass, mixture.weights.begin(),
        [](double mass) { return mass < empty_mass; }, 0.0);
    const double total = std::reduce(mixture.weights.begin(), mixture.weights.end());
    for (double& weight : mixture.weights) weight /= total;

    for_each_filled([&](Index k) { estimate(pass, k, mixture); });
    constrain(mixture);
    for_each_filled(
        [&](Index k) { result.bounds[k] = raise_to_floor(mixture, k, floor, arithmetic); });
    for (Index k = 0; k < components; ++k) {
        if (mixture.weights[k] == 0) reseed(k, floor, result);
    }
    return result;
}

}  // namespace latent::gmm
