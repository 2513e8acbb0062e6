#include "report/report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace latent {
namespace {

template <class T>
std::string field(const T& value) {
    return printable(fmt::to_string(value));
}

template <class T>
std::string field(const std::vector<T>& values) {
    Strings items;
    for (const T& value : values) items.push_back(field(value));
    return join(items, ",");
}

std::string field(const Estimate& estimate) {
    return fmt::format("{}\t{}", estimate.value, estimate.error);
}

std::string field(const Figures& figures) {
    return field(figures.shown);
}

void put(nlohmann::ordered_json& object, const std::string& key, const Figures& figures) {
    object[key] = figures.values;
}

template <class T>
void put(nlohmann::ordered_json& object, const std::string& key, const T& value) {
    object[key] = value;
}

void put(nlohmann::ordered_json& object, const std::string& key, const Estimate& estimate) {
    object[key] = estimate.value;
    object[key + "_standard_error"] = estimate.error;
}

}  // namespace

std::string Report::lines() const {
    std::string text;
    for (const auto& [key, value] : entries_) {
        text += fmt::format("{}\t{}\n", printable(key),
                            std::visit([](const auto& v) { return field(v); }, value));
    }
    return text;
}

std::string Report::json() const {
    auto object = nlohmann::ordered_json::object();
    for (const auto& entry : entries_) {
        std::visit([&](const auto& value) { put(object, entry.first, value); }, entry.second);
    }
    return object.dump(2, ' ', true, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace latent
