#include "metrics/clustering.hpp"

#include <cmath>
#include <unordered_map>

#include "math/eigen.hpp"
#include "metrics/matching.hpp"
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

/// Numbers names in the order of their first appearance.
struct NameCodes {
    Index of(const std::string& name) {
        const auto [found, is_new] = numbers.try_emplace(name, std::ssize(names));
        if (is_new) names.push_back(name);
        return found->second;
    }

    std::unordered_map<std::string, Index> numbers;
    Strings names;
};

}  // namespace

Contingency tabulate(const Strings& truth, const Strings& predicted) {
    NameCodes classes;
    NameCodes clusters;
    std::vector<std::pair<Index, Index>> pairs;
    for (std::size_t i = 0; i < truth.size(); ++i) {
        if (!truth[i].empty() && !predicted[i].empty())
            pairs.emplace_back(classes.of(truth[i]), clusters.of(predicted[i]));
    }
    const Index rows = std::ssize(classes.names);
    const Index columns = std::ssize(clusters.names);
    if (rows * columns > most_classes * most_classes) {
        throw Error("{} and {} make more than the limit of 25 million pairs",
                    counted(rows, "class"), counted(columns, "cluster"));
    }
    Contingency table{{rows, columns}, std::ssize(pairs), classes.names, clusters.names};
    for (const auto& [i, j] : pairs) ++table.counts(i, j);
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
