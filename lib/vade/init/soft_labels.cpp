#include "vade/init/soft_labels.hpp"

namespace latent::vade {

SoftLabels SoftLabels::of(const Matrix<float>& probabilities) {
    SoftLabels labels;
    for (Index i = 0; i < probabilities.rows(); ++i) {
        const auto row = probabilities.row(i);
        labels.add(std::ranges::max_element(row) - row.begin(), row);
    }
    return labels;
}

void SoftLabels::add(Index cluster, std::span<const float> probabilities) {
    Index rival = cluster;
    for (Index c = 0; c < std::ssize(probabilities); ++c) {
        if (c != cluster && (rival == cluster || probabilities[c] > probabilities[rival]))
            rival = c;
    }
    clusters.push_back(cluster);
    rivals.push_back(rival);
    confidences.push_back(std::min(probabilities[cluster], 1.F));
}

SoftLabels SoftLabels::of_rows(std::span<const Index> rows) const {
    return {take(clusters, rows), take(rivals, rows), take(confidences, rows)};
}

void SoftLabels::read(Index row, std::span<float> probabilities) const {
    constexpr float lead = 1.25F;  // of a row's own cluster over any other
    const auto count = static_cast<float>(probabilities.size());
    const float own = std::min(std::max(confidences[row], lead / count), 1.F);
    const float rival = std::min(1 - own, own / lead);
    std::ranges::fill(probabilities, (1 - own - rival) / std::max(count - 2, 1.F));
    probabilities[rivals[row]] = rival;
    probabilities[clusters[row]] = own;
}

double SoftLabels::regret(const neighbors::Partition& found, Index count) const {
    std::vector<float> probabilities(count);
    double total = 0;
    for (Index i = 0; i < std::ssize(found); ++i) {
        if (found[i] == clusters[i]) continue;
        read(i, probabilities);
        total += probabilities[clusters[i]] - probabilities[found[i]];
    }
    return total / static_cast<double>(found.size());
}

}  // namespace latent::vade
