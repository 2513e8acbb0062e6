#include "chain/stages/clusters.hpp"

#include <cmath>

#include "math/random.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::chain {

void assign_clusters(MatrixView<const float> responsibilities, store::Document& results) {
    std::vector<std::int32_t> cluster(responsibilities.rows);
    std::vector<double> confidence(responsibilities.rows);
    for (Index i = 0; i < responsibilities.rows; ++i) {
        const auto row = responsibilities.row(i);
        cluster[i] = static_cast<std::int32_t>(std::ranges::max_element(row) - row.begin());
        confidence[i] = row[cluster[i]];
    }
    results.probabilities = rows_of(Array::of(responsibilities).converted(Type::float64));
    results.rows.add("cluster", rows_of(Array::of(cluster)));
    results.rows.add("confidence", rows_of(Array::of(confidence)));
}

Array sample_mixture(const gmm::Mixture& mixture, const SampleRequest& request,
                     store::Document& results) {
    std::vector<Matrix<double>> roots(mixture.components());
    parallel_for(mixture.components(), [&](Index k) { roots[k] = mixture.cholesky_factor(k); });
    Array points(Type::float64, {request.count, mixture.dimensions()});
    const auto rows = points.matrix<double>();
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
    return points;
}

}  // namespace latent::chain
