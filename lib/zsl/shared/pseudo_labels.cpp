#include "zsl/shared/pseudo_labels.hpp"

#include "checkpoint/scope.hpp"
#include "math/directions.hpp"

namespace latent::zsl {
namespace {

/// Of the labelled classes' agreement. Clusters of the right classes have about all of it, and
/// those of other classes about a third.
constexpr double least_share_of_agreement = 0.78;

/// The mean over the rows of the cosine between their class's mean and its centred description.
double agreement(const ClassStatistics& statistics, const Matrix<double>& descriptions) {
    const Matrix<double> directions = centred_directions(descriptions);
    double total = 0;
    for (const Index c : statistics.classes_above(0))
        total += statistics.count[c] *
                 as_eigen(statistics.mean.row(c)).normalized().dot(as_eigen(directions.row(c)));
    return total / statistics.total_count();
}

}  // namespace

PseudoLabels pseudo_label(const Matrix<float>& rows, const Matrix<double>& descriptions,
                          const ClassStatistics& labelled, std::span<const Index> candidates,
                          Progress& progress) {
    ClassStatistics chosen(std::ssize(candidates), rows.columns());
    for (Index k = 0; k < chosen.classes(); ++k) chosen.add_class(k, labelled, candidates[k]);
    if (const float length = as_eigen(rows).rowwise().norm().mean(); length > 0)
        as_eigen(chosen.mean) /= length;
    PseudoLabels result = checkpointed("pseudo-labels", [&] {
        return spherical_em(rows, copy_of<float>(take(descriptions, candidates).view()), chosen);
    });
    const Index foreign = std::ranges::count(result.labels, no_label);
    ClassStatistics found(labelled.classes(), rows.columns());
    for (Index i = 0; i < rows.rows(); ++i) {
        Index& label = result.labels[i];
        if (label == no_label) continue;
        label = chosen.count[label] < enough_rows ? candidates[label] : no_label;
        if (label != no_label) found.add_row(label, rows.row(i));
    }
    if (found.total_count() > 0 && labelled.total_count() > 0 &&
        agreement(found, descriptions) <
            least_share_of_agreement * agreement(labelled, descriptions)) {
        progress.warn(
            "not learning from the unlabelled rows, as they seem to be of classes that are not "
            "among the candidates");
        return {std::vector(rows.rows(), no_label)};
    }
    if (foreign > 0)
        progress.note(
            fmt::format("not learning from {}, far from every description; zsl-predict --reject "
                        "marks such rows",
                        counted(foreign, "unlabelled row")));
    return result;
}

}  // namespace latent::zsl
