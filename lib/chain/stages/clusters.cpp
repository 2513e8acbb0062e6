#include "chain/stages/clusters.hpp"

#include <cmath>

#include "parallel/parallel_for.hpp"
#include "math/random.hpp"

namespace latent::chain {

void assign(MatrixView<const float> shares, store::Document& results) {
    std::vector<std::int32_t> cluster(shares.rows);
    std::vector<double> confidence(shares.rows);
    for (Index i = 0; i < shares.rows; ++i) {
        const auto row = shares.row(i);
        cluster[i] = static_cast<std::int32_t>(std::ranges::max_element(row) - row.begin());
        confidence[i] = row[cluster[i]];
    }
    results.probabilities = rows_of(Array::of(shares).converted(Type::float64));
    results.rows.add("cluster", rows_of(Array::of(cluster)));
    results.rows.add("confidence", rows_of(Array::of(confidence)));
}

Array draw_from(const gmm::Mixture& mixture, const Draw& request, store::Document& results) {
    std::vector<Matrix<double>> roots(mixture.components());
    parallel_for(mixture.components(), [&](Index k) { roots[k] = mixture.root(k); });
    Array drawn(Type::float64, {request.count, mixture.dimensions()});
    const auto rows = drawn.matrix<double>();
    std::vector<std::int32_t> cluster(request.count);
    auto weights = mixture.weights;
    if (mixture.noise) weights.push_back(mixture.noise->weight);
    parallel_for(request.count, [&](Index i) {
        Random random(request.seed, "mixture", 0, request.first + i);
        const Index k = request.cluster ? *request.cluster : random.weighted(weights);
        cluster[i] = k < mixture.components() ? static_cast<std::int32_t>(k) : -1;
        if (cluster[i] >= 0) return mixture.draw(k, roots[k], random, rows.row(i));
        const gmm::Noise& box = mixture.noise.value();
        for (Index d = 0; d < rows.columns; ++d)
            rows(i, d) = std::lerp(box.low[d], box.high[d], random.uniform());
    });
    results.rows.add("cluster", rows_of(Array::of(cluster)));
    return drawn;
}

}  // namespace latent::chain
