#include "metrics/clustering.hpp"

#include <cmath>
#include <unordered_map>

#include "math/eigen.hpp"
#include "metrics/matching.hpp"
#include "table/annotations.hpp"
#include "table/views.hpp"

namespace latent::metrics {
namespace {

/// Σ f(count) over the cells, the classes and the clusters.
struct Totals {
    template <class Function>
    Totals(const Matrix<double>& counts, const Function& f)
        : cells(as_eigen(counts).unaryExpr(f).sum()),
          classes(as_eigen(counts).rowwise().sum().unaryExpr(f).sum()),
          clusters(as_eigen(counts).colwise().sum().unaryExpr(f).sum()) {}

    double cells;
    double classes;
    double clusters;
};

}  // namespace

Contingency tabulate(const RowSource& truth, const RowSource& predicted) {
    const Strings classes = as_names(truth);
    const Strings clusters = as_names(predicted);
    using Codes = std::unordered_map<std::string_view, Index>;
    Codes class_codes;
    Codes cluster_codes;
    const auto code = [](Codes& codes, std::string_view value) {
        return codes.emplace(value, codes.size()).first->second;
    };
    std::vector<std::pair<Index, Index>> pairs;
    for (std::size_t i = 0; i < classes.size(); ++i) {
        if (classes[i].empty() || clusters[i].empty()) continue;
        pairs.emplace_back(code(class_codes, classes[i]), code(cluster_codes, clusters[i]));
    }
    if (pairs.empty()) throw Error("no row has both values");
    constexpr std::size_t max_cells = 25'000'000;  // 200 MB
    if (class_codes.size() * cluster_codes.size() > max_cells) {
        throw Error("{} and {} make more than the limit of 25 million pairs",
                    counted(std::ssize(class_codes), "class"),
                    counted(std::ssize(cluster_codes), "cluster"));
    }
    Contingency table{{std::ssize(class_codes), std::ssize(cluster_codes)}, std::ssize(pairs)};
    for (const auto& [i, j] : pairs) ++table.counts(i, j);
    const auto names_in = [](const Codes& codes) {
        Strings names(codes.size());
        for (const auto& [name, number] : codes) names[number] = name;
        return names;
    };
    table.classes = names_in(class_codes);
    table.clusters = names_in(cluster_codes);
    return table;
}

Contingency tabulate(const CodedColumn& truth, const CodedColumn& predicted) {
    Contingency table{{std::ssize(truth.levels), std::ssize(predicted.levels)}};
    for (std::size_t row = 0; row < truth.codes.size(); ++row) {
        if (truth.codes[row] < 0 || predicted.codes[row] < 0) continue;
        ++table.counts(truth.codes[row], predicted.codes[row]);
        ++table.rows;
    }
    return table;
}

std::vector<std::pair<Index, Index>> match_clusters(const Contingency& table) {
    const bool by_class = table.counts.rows() <= table.counts.columns();
    const Matrix<double> gains =
        by_class ? table.counts : transposed(Array::of(table.counts.view())).to_matrix();
    std::vector<std::pair<Index, Index>> pairs;
    for (const Index other : best_matching(gains)) {
        const Index own = std::ssize(pairs);
        pairs.emplace_back(by_class ? own : other, by_class ? other : own);
    }
    return pairs;
}

double cluster_accuracy(const Contingency& table) {
    double correct = 0;
    for (const auto& [i, j] : match_clusters(table)) correct += table.counts(i, j);
    return correct / static_cast<double>(table.rows);
}

Entropies entropies(const Contingency& table) {
    const auto rows = static_cast<double>(table.rows);
    const Totals entropy(table.counts, [&](double count) {
        return count > 0 ? count / rows * std::log(rows / count) : 0;
    });
    const double marginal = (entropy.classes + entropy.clusters) / 2;
    return {marginal, entropy.cells - marginal};
}

double normalised_mutual_information(const Contingency& table) {
    const auto [marginal, conditional] = entropies(table);
    return marginal == 0 ? 1 : std::clamp(1 - conditional / marginal, 0.0, 1.0);
}

double adjusted_rand_index(const Contingency& table) {
    const auto pairs_among = [](double count) { return count * (count - 1) / 2; };
    const Totals pairs(table.counts, pairs_among);
    const double maximum = (pairs.classes + pairs.clusters) / 2;
    if (pairs.cells == maximum) return 1;
    const double expected =
        pairs.classes * pairs.clusters / pairs_among(static_cast<double>(table.rows));
    return (pairs.cells - expected) / (maximum - expected);
}

}  // namespace latent::metrics
