#include "neighbors/batch_mixing.hpp"

#include <map>

#include "neighbors/knn.hpp"

namespace latent::neighbors {
namespace {

/// The mean share of a point's neighbours that have its value.
double share_of_equal_neighbours(const Matrix<Neighbour>& knn, const Strings& values) {
    Index equal = 0;
    for (Index i = 0; i < knn.rows(); ++i) {
        equal += std::ranges::count_if(knn.row(i), [&](const Neighbour& neighbour) {
            return values[neighbour.point] == values[i];
        });
    }
    return static_cast<double>(equal) / static_cast<double>(knn.rows() * knn.columns());
}

/// The mean of (n_c − n_cb) / (n_c − 1), where a point's class has n_c points, and n_cb of them are
/// in its batch. A point that is alone in its class adds 0.
double expected_share_of_other_batches(const Strings& batches, const Strings& classes) {
    std::map<std::string, double> in_class;
    std::map<std::pair<std::string, std::string>, double> in_class_and_batch;
    for (std::size_t i = 0; i < classes.size(); ++i) {
        ++in_class[classes[i]];
        ++in_class_and_batch[{classes[i], batches[i]}];
    }
    double sum = 0;
    for (const auto& [names, count] : in_class_and_batch) {
        const double class_size = in_class[names.first];
        if (class_size > 1) sum += count * (class_size - count) / (class_size - 1);
    }
    return sum / static_cast<double>(classes.size());
}

}  // namespace

BatchMixing batch_mixing(MatrixView<const float> points, const Strings& batches,
                         const Strings& classes) {
    const Matrix<Neighbour> knn = exact_knn(points, mixing_neighbours);
    return {.observed = 1 - share_of_equal_neighbours(knn, batches),
            .expected = expected_share_of_other_batches(batches, classes),
            .label_purity = share_of_equal_neighbours(knn, classes)};
}

}  // namespace latent::neighbors
