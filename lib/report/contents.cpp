#include "report/contents.hpp"

#include <cmath>

#include "report/clusters.hpp"
#include "report/mixture.hpp"

namespace latent {
namespace {

Index count_gaps(const RowSource& values) {
    Index gaps = 0;
    if (values.type() < Type::float32) return gaps;
    for_each_block(values, [&](Index /*first*/, const Array& block) {
        gaps += std::ranges::count_if(block.to_vector<double>(),
                                      [](double value) { return std::isnan(value); });
    });
    return gaps;
}

void add_data(const Table& table, Report& report) {
    report.add("columns", table.schema.width());
    report.add("type", name_of(table.values->type()));
    report.add("gaps", count_gaps(*table.values));
    const Shape& image = table.schema.image_shape;
    if (!image.empty()) report.add("image_shape", std::vector<double>(image.begin(), image.end()));
    if (!are_unnamed(table.schema.columns)) report.add("column_names", table.schema.columns);
}

void add_stage(const store::Document& document, std::size_t number, Report& report) {
    const Record& stage = document.stages[number];
    const bool last = number + 1 == document.stages.size();
    const std::string prefix = last ? "" : fmt::format("model/{}/", number);
    report.add(prefix + "kind", stage.text("kind"));
    const Schema schema = Schema::load(stage);
    if (schema.width() > 0) report.add(prefix + "input_columns", schema.width());
    if (!are_unnamed(schema.columns)) report.add(prefix + "input_names", schema.columns);
    auto rest = stage.values;
    const auto add_values = [&](Callback<bool(const std::string&)> wanted) {
        for (const auto& entry : stage.values) {
            if (!wanted(entry.first) || rest.erase(entry.first) == 0) continue;
            std::visit([&](const auto& value) { report.add(prefix + entry.first, value); },
                       entry.second);
        }
    };
    std::erase_if(rest, [](const auto& entry) {
        return entry.first == "kind" || entry.first.starts_with("anomaly/");
    });
    add_values([](const auto& name) { return name == "components" || name == "covariance"; });
    if (last) add_clusters(document, report);
    if (stage.text("kind") == "gmm") {
        add_components(stage, prefix, report);
        add_candidates(stage, prefix, report);
    }
    add_values([](const auto& name) { return !name.starts_with("settings/"); });
    for (const char* name : {"weights", "kl_per_unit"}) {
        if (stage.arrays.contains(name))
            report.add(prefix + name, stage.numbers(name, {Record::any}));
    }
    add_values([](const auto& /*name*/) { return true; });
}

}  // namespace

Report report_contents(const store::Document& document) {
    Report report;
    report.add("rows", document.row_count());
    if (document.data) add_data(*document.data, report);
    if (!document.rows.empty()) report.add("annotations", document.rows.names());
    if (document.embedding) report.add("embedding", document.embedding->columns());
    if (document.probabilities) report.add("probabilities", document.probabilities->columns());

    Strings kinds;
    for (const Record& stage : document.stages) kinds.push_back(stage.text("kind"));
    if (!kinds.empty()) report.add("stages", kinds);
    for (std::size_t i = 0; i < kinds.size(); ++i) add_stage(document, i, report);
    for (std::size_t i = 0; i < document.history.size(); ++i) {
        report.add(fmt::format("history/{}", i), document.history[i]);
    }
    return report;
}

}  // namespace latent
