#include "gmm/score/scorer.hpp"

#include <cmath>

#include "math/linear_algebra.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::gmm {

Scorer::Scorer(Mixture mixture, Type arithmetic)
    : noise_(std::exchange(mixture.noise, {})),
      gaussians_(std::move(mixture)),
      arithmetic_(arithmetic),
      density_(make_density(gaussians_, arithmetic)) {}

const AnyDensity& Scorer::density(bool incomplete) const {
    if (!incomplete) return density_;
    if (incomplete_density_) return *incomplete_density_;
    return incomplete_density_.emplace(make_density(gaussians_, arithmetic_, {.incomplete = true}));
}

Scores Scorer::operator()(const Array& rows, ScoreDetail detail) const {
    const bool impute = detail == ScoreDetail::imputed;
    Scores scores;
    if (detail >= ScoreDetail::probabilities || noise_)
        scores.probabilities = {rows.rows(), gaussians_.components()};
    scores.noise = scores.gaussian_part = std::vector<double>(rows.rows());
    scores.clusters.resize(rows.rows());
    if (impute) scores.completed = rows.to_matrix();
    const AnyDensity& chosen = density(has_missing_values(rows, gaussians_.dimensions()));
    parallel_ranges(rows.rows(), rows.columns() > 128 ? 64 : 256, [&](Index first, Index count) {
        const auto part = [&](Matrix<double>& all) {
            return all.rows() > 0 ? all.view().row_range(first, count) : MatrixView<double>();
        };
        score_rows(chosen, rows.row_range(first, count),
                   {.responsibilities = part(scores.probabilities),
                    .log_likelihoods = std::span(scores.gaussian_part).subspan(first),
                    .clusters = std::span(scores.clusters).subspan(first),
                    .imputed = part(scores.completed)});
    });
    scores.log_likelihoods = scores.gaussian_part;
    if (impute && !gaussians_.categories.empty()) complete_codes(scores);
    if (noise_) add_noise(rows, scores);
    return scores;
}

void Scorer::complete_codes(Scores& scores) const {
    const Categories& categories = gaussians_.categories;
    parallel_ranges(scores.completed.rows(), 64, [&](Index first, Index count) {
        std::vector<double> posterior;
        for (Index i = first; i < first + count; ++i) {
            const auto codes = scores.completed.row(i).subspan(gaussians_.dimensions());
            for (Index c = 0; c < categories.columns(); ++c) {
                if (categories.position(c, codes[c]) >= 0) continue;
                posterior.assign(categories.levels[c], 0);
                for (Index k = 0; k < gaussians_.components(); ++k)
                    add_scaled(posterior, scores.probabilities(i, k), categories.of(k, c));
                codes[c] =
                    static_cast<double>(std::ranges::max_element(posterior) - posterior.begin());
            }
        }
    });
}

void Scorer::add_noise(const Array& rows, Scores& scores) const {
    const Noise& noise = noise_.value();
    parallel_ranges(rows.rows(), 64, [&](Index first, Index count) {
        std::vector<double> row(rows.columns());
        for (Index i = first; i < first + count; ++i) {
            rows.read(i, MatrixView<double>{row.data(), 1, rows.columns()});
            const double uniform =
                noise.log_density(row) + gaussians_.categories.uniform_log_probability(
                                             std::span(row).subspan(gaussians_.dimensions()));
            const double gaussian = scores.gaussian_part[i];
            const double total =
                std::max(uniform, gaussian) + std::log1p(std::exp(-std::abs(uniform - gaussian)));
            scores.log_likelihoods[i] = total;
            scores.noise[i] = std::exp(uniform - total);
            for (double& value : scores.probabilities.row(i)) value *= std::exp(gaussian - total);
            if (scores.noise[i] > scores.probabilities(i, scores.clusters[i]))
                scores.clusters[i] = -1;
            for (Index d = 0; scores.completed.rows() > 0 && d < gaussians_.dimensions(); ++d) {
                if (std::isnan(row[d]))
                    scores.completed(i, d) =
                        std::lerp(scores.completed(i, d), noise.centre(d), scores.noise[i]);
            }
        }
    });
}

}  // namespace latent::gmm
