#include "zsl/shared/spherical_em.hpp"

#include <cmath>

#include "math/directions.hpp"
#include "math/product/float_product.hpp"
#include "math/softmax.hpp"
#include "math/stats/pca.hpp"
#include "neighbors/smoothing.hpp"
#include "parallel/parallel_for.hpp"
#include "table/views.hpp"

namespace latent::zsl {
namespace {

constexpr int pseudo_label_rounds = 15;
constexpr float cosine_temperature = 0.04F;
/// EM needs sharp responsibilities. Its scores must be softened by this much to be calibrated.
constexpr float softening = 1.6F;
/// A description counts for so many rows beside the labelled rows of its class.
constexpr float description_rows = 5;
/// A row's scores are mixed with this share of its neighbours', which lessens their noise.
constexpr float share_of_neighbours = 0.4F;
constexpr Index smoothing_steps = 2;
constexpr Index graph_dimensions = 64;  // principal components
constexpr int graph_pca_iterations = 2;
constexpr Index most_neighbours = 15;
constexpr Index class_rows_per_neighbour = 4;  // so that most are of the row's class
/// A row is foreign if its best cosine is under this share of the top decile's.
constexpr float least_relevance = 0.35F;
/// A cluster is not of its class if its cosine to that is under this share of its best cosine.
constexpr float least_own_share = 0.8F;

Matrix<float> smoothed(const neighbors::Graph& graph, Matrix<float> scores) {
    Matrix<float> around = scores;
    neighbors::smooth(graph, smoothing_steps, around);
    as_eigen(scores) += share_of_neighbours * (as_eigen(around) - as_eigen(scores));
    return scores;
}

neighbors::Graph graph_of(const Matrix<float>& rows, Index classes) {
    Matrix<float> points = centred_directions(rows);
    if (std::min(points.rows(), points.columns()) > graph_dimensions) {
        const Matrix<float> axes = principal_axes(points, graph_dimensions, graph_pca_iterations);
        points = unit_rows(product(points, axes, Transpose::right));
    }
    const Index k = rows.rows() / classes / class_rows_per_neighbour;
    return neighbors::knn_graph(points, std::clamp<Index>(k, 2, most_neighbours));
}

std::vector<Index> relevant_rows(const Matrix<float>& cosines) {
    const Eigen::VectorXf best = as_eigen(cosines).rowwise().maxCoeff();
    std::vector<float> sorted(best.data(), best.data() + best.size());
    std::ranges::sort(sorted);
    const float top = sorted[9 * (sorted.size() - 1) / 10];
    auto rows = first_indices(cosines.rows());
    if (top > 0) std::erase_if(rows, [&](Index i) { return best[i] < least_relevance * top; });
    return rows;
}

/// EM gives every class a cluster, so a class that has no rows takes part of another's. That shows
/// in the cluster's cosines to the descriptions. Labelled rows settle the matter.
void mark_absent_classes(const Matrix<float>& responsibilities, const Matrix<float>& cosines,
                         const ClassStatistics& labelled, std::vector<bool>& absent) {
    const Matrix<float> sums = product(responsibilities, cosines, Transpose::left);
    for (Index c = 0; c < sums.rows(); ++c) {
        const float best = std::ranges::max(sums.row(c));
        if (labelled.count[c] == 0 && best > 0 && sums(c, c) < least_own_share * best &&
            std::ranges::count(absent, false) > 1)
            absent[c] = true;
    }
}

Matrix<float> responsibilities_of(Matrix<float> scores, const std::vector<bool>& absent) {
    constexpr float impossible = -1e4F;
    parallel_for(scores.rows(), [&](Index i) {
        for (Index c = 0; c < scores.columns(); ++c)
            scores(i, c) = absent[c] ? impossible : scores(i, c) / cosine_temperature;
        softmax(scores.row(i));
    });
    return scores;
}

}  // namespace

PseudoLabels spherical_em(Matrix<float> rows, Matrix<float> descriptions,
                          const ClassStatistics& labelled) {
    const Index classes = descriptions.rows();
    PseudoLabels result{std::vector(rows.rows(), no_label)};
    descriptions = unit_rows(std::move(descriptions));
    rows = unit_rows(std::move(rows));
    neighbors::Graph graph = graph_of(rows, classes);
    Matrix<float> cosines = smoothed(graph, product(rows, descriptions, Transpose::right));
    const auto relevant = relevant_rows(cosines);
    graph = graph.subgraph(relevant);
    cosines = take(cosines, relevant);
    rows = take(rows, relevant);

    // Rows and descriptions are each centred on their own mean, as the two differ in style.
    const auto centre = column_means(rows);
    rows = unit_rows(centred_on(centre, std::move(rows)));
    Matrix<float> anchors = centred_directions(descriptions);
    as_eigen(anchors) *= description_rows;
    const Matrix<double> labelled_means = centred_on(centre, labelled.mean);
    as_eigen(anchors) +=
        (as_eigen(labelled.count).asDiagonal() * as_eigen(labelled_means)).cast<float>();
    const Matrix<float> described = product(rows, unit_rows(std::move(anchors)), Transpose::right);

    std::vector<bool> absent(classes);
    Matrix<float> scores = smoothed(graph, described);
    for (int round = 0; round < pseudo_label_rounds; ++round) {
        const Matrix<float> responsibilities = responsibilities_of(scores, absent);
        mark_absent_classes(responsibilities, cosines, labelled, absent);
        const Matrix<float> clusters = unit_rows(product(responsibilities, rows, Transpose::left));
        scores = product(rows, clusters, Transpose::right);
        as_eigen(scores) = (as_eigen(scores) + as_eigen(described)) / 2;
        scores = smoothed(graph, std::move(scores));
    }
    as_eigen(scores) /= softening;
    scores = responsibilities_of(std::move(scores), absent);
    for (Index i = 0; i < rows.rows(); ++i)
        result.confidence += as_eigen(scores.row(i)).maxCoeff(&result.labels[relevant[i]]);
    result.confidence /= static_cast<double>(rows.rows());
    return result;
}

}  // namespace latent::zsl
