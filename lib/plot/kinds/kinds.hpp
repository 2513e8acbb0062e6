#pragma once

#include "chain/chain.hpp"
#include "gmm/search/model_selection.hpp"
#include "plot/draw/style.hpp"
#include "plot/layout.hpp"
#include "plot/profile_table.hpp"

/// The kinds of picture; latent-plot(1) describes them. An option that is empty gets its default.
namespace latent::plot {

Drawing scatter(const store::Document& input, const LayoutOptions& layout, const std::string& by,
                const std::string& split_by, const Style& style, Progress& progress);

Drawing density(const store::Document& input, std::string column, const Style& style,
                Progress& progress);

/// The rows themselves, or else their files; see thumbnails().
Drawing images(const store::Document& input, const std::string& folder, const std::string& by,
               std::optional<Index> count, const Style& style, Progress& progress);
/// The first images, each above its reconstruction.
Drawing reconstructions(const store::Document& input, const chain::Chain& model,
                        std::optional<Index> count, const Style& style);

Drawing trace(std::span<const store::Document> inputs, const Strings& chosen, const Style& style);

Drawing criteria(const store::Document& input, std::optional<gmm::Criterion> criterion,
                 const Style& style, Progress& progress);

Drawing terms(std::span<const store::Document> inputs, const Strings& chosen, const Style& style);
/// The key of a term as a reader would have it: "dimension_kl" gives "dimension-wise KL".
std::string term_title(std::string key);
/// Dotted, for an estimate that is biased or saturated.
constexpr Pen unreliable_pen(Colour colour) {
    return {colour, 0.8, 0.8};
}
/// As the legend has them.
Strings input_names(std::span<const store::Document> inputs, const Style& style);
void require_terms(const Strings& chosen, const Strings& known);

Drawing confusion(const store::Document& all, const std::string& truth, std::string predicted,
                  const Style& style);

/// With `each` columns for every cluster.
Drawing profile(ProfileTable table, std::optional<Index> each, const Style& style);

}  // namespace latent::plot
