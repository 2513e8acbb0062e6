#include "chain/clusters.hpp"

#include "base/threads.hpp"
#include "math/random.hpp"

namespace latent::chain {

void assign(const Array& probabilities, store::Document& results) {
    const auto shares = probabilities.matrix<double>();
    std::vector<std::int32_t> cluster(shares.rows);
    std::vector<double> confidence(shares.rows);
    for (Index i = 0; i < shares.rows; ++i) {
        const auto row = shares.row(i);
        cluster[i] = static_cast<std::int32_t>(std::ranges::max_element(row) - row.begin());
        confidence[i] = row[cluster[i]];
    }
    results.probabilities = rows_of(probabilities);
    results.rows.add("cluster", rows_of(Array::of(cluster)));
    results.rows.add("confidence", rows_of(Array::of(confidence)));
}

Array draw_from(const gmm::Mixture& mixture, const Draw& request, store::Document& results) {
    std::vector<Matrix<double>> roots(mixture.components());
    parallel_for(mixture.components(), [&](Index k) { roots[k] = mixture.root(k); });
    Array drawn(Type::float64, {request.count, mixture.dimensions()});
    const auto rows = drawn.matrix<double>();
    std::vector<std::int32_t> cluster(request.count);
    parallel_for(request.count, [&](Index i) {
        Random random(request.seed, "mixture", 0, request.first + i);
        const Index k = request.cluster ? *request.cluster : random.weighted(mixture.weights);
        cluster[i] = static_cast<std::int32_t>(k);
        std::ranges::copy(mixture.means.row(k), rows.row(i).begin());
        for (Index j = 0; j < rows.columns; ++j) {  // x = μ + L·ε
            const double noise = random.normal();
            if (!mixture.has_matrices()) rows(i, j) += roots[k](0, j) * noise;
            for (Index d = j; mixture.has_matrices() && d < rows.columns; ++d)
                rows(i, d) += roots[k](d, j) * noise;
        }
    });
    results.rows.add("cluster", rows_of(Array::of(cluster)));
    return drawn;
}

}  // namespace latent::chain
