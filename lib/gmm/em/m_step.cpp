#include "gmm/em/m_step.hpp"

#include <cmath>

#include "gmm/em/constraints.hpp"

namespace latent::gmm {
namespace {

constexpr double least_support = 0.01;  // of one row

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

/// Splits the heaviest component that has any spread, along the column that is farthest above the
/// floor.
void reseed(Index empty, const Floor& floor, Mixture& mixture) {
    const auto room = [&](Index k, Index d) { return mixture.variance(k, d) / floor.least[d]; };
    Index donor = 0;
    Index column = 0;
    double best_claim = 0;
    for (Index k = 0; k < mixture.components(); ++k) {
        Index widest = 0;
        for (Index d = 1; d < mixture.dimensions(); ++d)
            widest = room(k, d) > room(k, widest) ? d : widest;
        const double claim = mixture.weights[k] * (room(k, widest) > 1 ? 1 : 1e-6);
        if (claim > best_claim) std::tie(donor, column, best_claim) = std::tuple(k, widest, claim);
    }
    if (best_claim == 0) throw Error("the noise has taken every row");

    mixture.weights[empty] = mixture.weights[donor] /= 2;
    std::ranges::copy(mixture.covariances.row(donor), mixture.covariances.row(empty).begin());
    const double variance = std::max(mixture.variance(donor, column), floor.least[column]);
    for (Index d = 0; d < mixture.dimensions(); ++d) {
        const double covariance = d == column              ? variance
                                  : mixture.has_matrices() ? mixture.matrix(donor)(column, d)
                                                           : 0;
        mixture.means(empty, d) = mixture.means(donor, d) + covariance / std::sqrt(variance) / 2;
        mixture.means(donor, d) -= covariance / std::sqrt(variance) / 2;
    }
}

}  // namespace

Update conform(Mixture unruly, const Mixture& previous, const Floor& floor, Type arithmetic) {
    Update result{std::move(unruly), std::vector<Contact>(previous.components())};
    Mixture& mixture = result.mixture;
    const auto raise = [&](Index k) {
        const Contact contact = raise_to_floor(mixture, k, floor, arithmetic);
        if (contact.raised) result.contacts[k] = contact;
    };
    mixture.normalise();
    // Equal volumes would stretch a flat component without end.
    const Form form = form_of(mixture.model);
    if (form.volume == Sharing::equal && form.shape == Sharing::variable)
        for_each_component(mixture, raise);
    constrain(mixture, previous);
    for_each_component(mixture, raise);
    return result;
}

Update update(const Pass& pass, const Mixture& previous, const Floor& floor, Type arithmetic) {
    Mixture mixture(previous.model, previous.components(), previous.dimensions());
    std::ranges::transform(
        pass.statistics.support, pass.statistics.mass, mixture.weights.begin(),
        [](double support, double mass) { return support < least_support ? 0 : mass; });
    mixture.noise = previous.noise;
    if (mixture.noise) mixture.noise->weight = std::max(pass.statistics.noise_mass, 1e-9);
    for_each_component(mixture, [&](Index k) {
        if (mixture.weights[k] > 0) estimate(pass, k, mixture);
    });
    const Index empty = std::ranges::count(mixture.weights, 0);
    for (Index k = 0; k < mixture.components(); ++k) {
        if (mixture.weights[k] == 0) reseed(k, floor, mixture);
    }
    Update result = conform(std::move(mixture), previous, floor, arithmetic);
    result.reseeded = empty;
    return result;
}

}  // namespace latent::gmm
