#include "metrics/classification.hpp"

#include "base/error.hpp"

namespace latent::metrics {

Confusion::Confusion(const Strings& truth, const Strings& predicted) {
    for (std::size_t i = 0; i < truth.size(); ++i) {
        if (truth[i].empty() || predicted[i].empty()) continue;
        ++cells[truth[i]][predicted[i]];
        ++predicted_rows[predicted[i]];
        ++rows;
    }
    if (rows == 0) throw Error("no row has both values");
}

Index Confusion::rows_of(const std::string& name) const {
    Index total = 0;
    for (const auto& cell : cells.at(name)) total += cell.second;
    return total;
}

Index Confusion::rows_with(const std::string& name, const std::string& prediction) const {
    const auto& predictions = cells.at(name);
    return predictions.contains(prediction) ? predictions.at(prediction) : 0;
}

double Confusion::accuracy() const {
    Index correct = 0;
    for (const auto& row : cells) correct += rows_with(row.first, row.first);
    return static_cast<double>(correct) / static_cast<double>(rows);
}

double Confusion::accuracy_of(const std::string& name, const std::string& prediction) const {
    return static_cast<double>(rows_with(name, prediction)) / static_cast<double>(rows_of(name));
}

std::optional<double> Confusion::per_class_accuracy(
    Callback<bool(const std::string&)> include) const {
    double total = 0;
    double classes = 0;
    for (const auto& row : cells) {
        if (!include(row.first)) continue;
        total += accuracy_of(row.first, row.first);
        ++classes;
    }
    return classes > 0 ? std::optional(total / classes) : std::nullopt;
}

double Confusion::f1_of(const std::string& name, const std::string& prediction) const {
    const auto correct = static_cast<double>(rows_with(name, prediction));
    if (correct == 0) return 0;
    return 2 * correct / static_cast<double>(rows_of(name) + predicted_rows.at(prediction));
}

double harmonic_mean(double a, double b) {
    return a > 0 && b > 0 ? 2 * a * b / (a + b) : 0;
}

}  // namespace latent::metrics
