#include "preprocess/covariates/batch_correction.hpp"

#include <cmath>

#include "math/eigen.hpp"
#include "math/stats/disclosure.hpp"
#include "math/stats/k_means.hpp"
#include "parallel/parallel_for.hpp"
#include "preprocess/covariates/mutual_neighbours.hpp"

namespace latent {
namespace {

constexpr Index rows_per_soft_cluster = 40;
constexpr Index max_soft_clusters = 100;
constexpr int correction_iterations = 12;
/// A point's cluster depends on its correction, which in turn depends on its cluster.
constexpr int fixed_point_rounds = 3;
/// The temperature in variances of a cluster. At 2 it would be EM's; more lets the clusters
/// overlap, so that the batches of one class meet in them.
constexpr float softness = 5;
/// The weight of the prior on a cluster's shift, in rows.
constexpr float shift_prior_rows = 1;
constexpr float least_responsibility = 1e-3F;
constexpr float least_temperature = 1e-6F;  // for points that all lie on their centres

void add_multiple(std::span<float> to, float factor, std::span<const float> from) {
    for (std::size_t d = 0; d < to.size(); ++d) to[d] += factor * from[d];
}

std::vector<std::vector<Index>> rows_of_terms(MatrixView<const float> design, Index terms) {
    std::vector<std::vector<Index>> members(terms);
    for (Index i = 0; i < design.rows; ++i) {
        for (Index c = 0; c < design.columns / 2; ++c) {
            if (const DesignEntry entry(design.row(i), c); entry.value != 0)
                members[entry.term].push_back(i);
        }
    }
    return members;
}

}  // namespace

BatchCorrection::BatchCorrection(const Sample& sample, const Covariates& covariates) {
    Matrix<float> corrected = start_terms(sample, covariates);
    start_clusters(corrected);
    run_em(sample, std::move(corrected), 0);
}

void BatchCorrection::extend(const Sample& sample, const Covariates& covariates) {
    const Index first_term = overall_.rows();
    run_em(sample, start_terms(sample, covariates), first_term);
}

void BatchCorrection::apply(std::span<float> point, std::span<const float> design) const {
    if (clusters() == 0) return;
    const std::vector<float> given(point.begin(), point.end());
    std::vector<float> responsibilities(clusters());
    subtract(point, design, {});
    for (int round = 0; round < fixed_point_rounds; ++round) {
        assign(point, responsibilities);
        std::ranges::copy(given, point.begin());
        subtract(point, design, responsibilities);
    }
}

float BatchCorrection::assign(std::span<const float> corrected,
                              std::span<float> responsibilities) const {
    std::ranges::fill(responsibilities, 0);
    for (Index d = 0; d < centres_.rows(); ++d) {
        const float value = corrected[d];
        const float* centre = &centres_(d, 0);
        for (float& distance : responsibilities) {
            const float difference = value - *centre++;
            distance += difference * difference;
        }
    }
    const float least = std::ranges::min(responsibilities);
    for (float& each : responsibilities) {
        each = std::exp((least - each) / temperature_);
        if (each < least_responsibility) each = 0;
    }
    as_eigen(responsibilities) /= as_eigen(responsibilities).sum();
    return least;
}

void BatchCorrection::subtract(std::span<float> point, std::span<const float> design,
                               std::span<const float> responsibilities) const {
    for (Index c = 0; c < std::ssize(design) / 2; ++c) {
        const auto [term, value] = DesignEntry(design, c);
        if (responsibilities.empty()) add_multiple(point, -value, overall_.row(term));
        for (Index k = 0; k < std::ssize(responsibilities); ++k) {
            if (responsibilities[k] > 0)
                add_multiple(point, -value * responsibilities[k],
                             shifts_.row(term * clusters() + k));
        }
    }
}

/// Sets the overall shifts of the new terms, and returns the points without any overall shifts. A
/// number starts from its regression. The levels of a category are matched, largest first, with
/// those before them; or with the centres, if there are any.
Matrix<float> BatchCorrection::start_terms(const Sample& sample, const Covariates& covariates) {
    const auto& [points, design] = sample;
    const Index first_term = overall_.rows();
    overall_ = with_more_rows(overall_, std::ssize(covariates.terms), points.columns);
    Matrix<float> corrected = copy_of<float>(points);
    for (Index i = 0; i < points.rows; ++i) subtract(corrected.row(i), design.row(i), {});
    Matrix<float> centres(clusters(), points.columns);
    if (clusters() > 0) as_eigen(centres) = as_eigen(centres_).transpose();

    const auto members = rows_of_terms(design, overall_.rows());
    auto order = indices_where(overall_.rows(),
                               [&](Index t) { return t >= first_term && !members[t].empty(); });
    std::ranges::stable_sort(order, std::greater(), [&](Index t) { return members[t].size(); });
    std::vector<std::vector<Index>> matched(covariates.size());
    for (const Index t : order) {
        const Index c = covariates.terms[t].covariate;
        const auto value = [&](Index i) { return DesignEntry(design.row(i), c).value; };
        const auto shift = overall_.row(t);
        if (covariates.terms[t].level.empty()) {
            float squares = shift_prior_rows;
            for (const Index i : members[t]) squares += value(i) * value(i);
            for (const Index i : members[t])
                add_multiple(shift, value(i) / squares, corrected.row(i));
        } else if (clusters() > 0 || !matched[c].empty()) {
            const auto reference = clusters() > 0 ? centres : take(corrected, matched[c]);
            std::ranges::copy(mutual_neighbour_shift(take(corrected, members[t]), reference),
                              shift.begin());
        }
        for (const Index i : members[t]) add_multiple(corrected.row(i), -value(i), shift);
        matched[c].insert(matched[c].end(), members[t].begin(), members[t].end());
    }
    return corrected;
}

void BatchCorrection::start_clusters(const Matrix<float>& corrected) {
    const Index count =
        std::clamp<Index>(corrected.rows() / rows_per_soft_cluster, 1, max_soft_clusters);
    Matrix<double> columns(corrected.columns(), corrected.rows());
    as_eigen(columns) = as_eigen(corrected).transpose().cast<double>();
    const std::vector<double> weights(corrected.rows(), 1);
    KMeans k_means(columns, weights, count);
    Random random(0, "batch correction");
    k_means.seed_plus_plus(random);
    k_means.refine();
    std::vector<std::vector<Index>> members(count);
    for (Index i = 0; const Index k : k_means.assignments()) members[k].push_back(i++);
    // The centre of so few rows would disclose them.
    if (count > 1)
        std::erase_if(members, [](const auto& rows) { return std::ssize(rows) < fewest_rows; });
    centres_ = {corrected.columns(), std::ssize(members)};
    for (Index k = 0; k < clusters(); ++k)
        as_eigen(centres_).col(k) =
            as_eigen(take(corrected, members[k])).colwise().mean().transpose();
}

/// The M-step is one round of backfitting: each covariate's shifts in turn, and then the centres.
void BatchCorrection::run_em(const Sample& sample, Matrix<float> corrected, Index first_term) {
    const auto& [points, design] = sample;
    shifts_ = with_more_rows(shifts_, overall_.rows() * clusters(), points.columns);
    for (Index at = first_term * clusters(); at < shifts_.rows(); ++at)
        std::ranges::copy(overall_.row(at / clusters()), shifts_.row(at).begin());
    Matrix<float> responsibilities(points.rows, clusters());
    std::vector<float> distances(points.rows);
    const auto assign_all = [&] {
        parallel_for(points.rows, [&](Index i) {
            distances[i] = assign(corrected.row(i), responsibilities.row(i));
        });
    };
    for (int iteration = 0; iteration < correction_iterations; ++iteration) {
        if (first_term == 0) {
            assign_all();
            const float variance = as_eigen(distances).mean() / static_cast<float>(points.columns);
            temperature_ = std::max(softness * variance, least_temperature);
        }
        assign_all();
        for (Index c = 0; c < design.columns / 2; ++c)
            update_shifts(sample, responsibilities, c, first_term);
        if (first_term == 0) update_centres(sample, responsibilities);
        corrected = copy_of<float>(points);
        parallel_for(points.rows, [&](Index i) {
            subtract(corrected.row(i), design.row(i), responsibilities.row(i));
        });
    }
}

void BatchCorrection::for_each_residual(
    const Sample& sample, const Matrix<float>& responsibilities,
    Callback<void(Index, Index, std::span<const float>)> add) const {
    std::vector<float> residual(sample.points.columns);
    for (Index i = 0; i < sample.points.rows; ++i) {
        for (Index k = 0; k < clusters(); ++k) {
            if (responsibilities(i, k) == 0) continue;
            as_eigen(residual) =
                as_eigen(sample.points.row(i)) - as_eigen(centres_).col(k).transpose();
            for (Index c = 0; c < sample.design.columns / 2; ++c) {
                const auto [term, value] = DesignEntry(sample.design.row(i), c);
                add_multiple(residual, -value, shifts_.row(term * clusters() + k));
            }
            add(i, k, residual);
        }
    }
}

void BatchCorrection::update_shifts(const Sample& sample, const Matrix<float>& responsibilities,
                                    Index covariate, Index first_term) {
    Matrix<float> sums(shifts_.rows(), shifts_.columns());
    std::vector<float> weights(shifts_.rows());
    for_each_residual(
        sample, responsibilities, [&](Index i, Index k, std::span<const float> residual) {
            const auto [term, value] = DesignEntry(sample.design.row(i), covariate);
            add_multiple(sums.row(term * clusters() + k), responsibilities(i, k) * value, residual);
            weights[term * clusters() + k] += responsibilities(i, k) * value * value;
        });
    for (Index t = first_term; t < overall_.rows(); ++t) {
        const auto own = as_eigen(weights).segment(t * clusters(), clusters());
        if (own.sum() == 0) continue;
        auto shifts = as_eigen(shifts_).middleRows(t * clusters(), clusters());
        auto totals = as_eigen(sums).middleRows(t * clusters(), clusters());
        totals += own.asDiagonal() * shifts;
        auto overall = as_eigen(overall_).row(t);
        overall = totals.colwise().sum() / own.sum();
        for (Index k = 0; k < clusters(); ++k) {
            shifts.row(k) = overall;
            if (own[k] >= fewest_rows)  // the shift of fewer would disclose them
                shifts.row(k) += (totals.row(k) - own[k] * overall) / (own[k] + shift_prior_rows);
        }
    }
}

void BatchCorrection::update_centres(const Sample& sample, const Matrix<float>& responsibilities) {
    Matrix<float> sums(clusters(), sample.points.columns);
    for_each_residual(sample, responsibilities,
                      [&](Index i, Index k, std::span<const float> residual) {
                          add_multiple(sums.row(k), responsibilities(i, k), residual);
                      });
    for (Index k = 0; k < clusters(); ++k) {
        if (const float rows = as_eigen(responsibilities).col(k).sum(); rows >= fewest_rows)
            as_eigen(centres_).col(k) += as_eigen(sums).row(k).transpose() / rows;
    }
}

Record BatchCorrection::save() const {
    return {{{"temperature", temperature_}},
            {{"centres", Array::of(centres_.view())},
             {"overall_shifts", Array::of(overall_.view())},
             {"shifts", Array::of(shifts_.view())}}};
}

BatchCorrection BatchCorrection::load(const Record& record, Index width, Index terms) {
    const Index clusters = record.array("centres", {width, Record::any}).columns();
    BatchCorrection result;
    result.centres_ = copy_of<float>(record.matrix("centres", width, clusters).view());
    result.overall_ = copy_of<float>(record.matrix("overall_shifts", terms, width).view());
    result.shifts_ = copy_of<float>(record.matrix("shifts", terms * clusters, width).view());
    result.temperature_ = static_cast<float>(record.number("temperature"));
    if (clusters < 1 || !(result.temperature_ > 0)) throw Error("the batch correction is damaged");
    return result;
}

}  // namespace latent
