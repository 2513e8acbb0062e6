#include "report/contents.hpp"

#include <cmath>

#include "report/clusters.hpp"

namespace latent {
namespace {

Index count_missing(const RowSource& values) {
    Index missing = 0;
    if (values.type() < Type::float32) return missing;
    for_each_block(values, [&](Index /*first*/, const Array& block) {
        missing += std::ranges::count_if(block.to_vector<double>(),
                                         [](double value) { return std::isnan(value); });
    });
    return missing;
}

void add_data(const Table& table, Report& report) {
    report.add("columns", table.schema.width());
    report.add("type", name_of(table.values->type()));
    report.add("gaps", count_missing(*table.values));
    const Shape& image = table.schema.image_shape;
    if (!image.empty()) report.add("image_shape", std::vector<double>(image.begin(), image.end()));
    if (!table.schema.encoder.empty()) report.add("encoder", table.schema.encoder);
    if (!are_unnamed(table.schema.columns)) report.add("column_names", table.schema.columns);
}

/// Where among a stage's lines one of its attributes goes.
enum class Section { model, fit, settings, hidden };

Section section_of(const std::string& name) {
    const Strings internal{"kind", "anomaly", "copula", "encoded", "encoding"};
    if (name.ends_with("_checksum") || position(internal, name.substr(0, name.find('/'))))
        return Section::hidden;
    if (name == "clusters" || name == "components" || name == "covariance" ||
        name == "input_encoder")
        return Section::model;
    return name.starts_with("settings/") ? Section::settings : Section::fit;
}

void add_column_treatment(const gmm::ColumnTreatment& columns, const std::string& prefix,
                          Report& report) {
    if (!columns.discrete.empty()) report.add(prefix + "discrete", columns.discrete);
    if (!columns.spiked.empty()) report.add(prefix + "spiked", columns.spiked);
    std::map<std::string, Strings> by_transform;
    for (const auto& [name, transform] : columns.transforms)
        by_transform[transform.name()].push_back(name);
    for (const auto& [transform, names] : by_transform)
        report.add(fmt::format("{}transform/{}", prefix, transform), names);
    if (columns.principal_components > 0)
        report.add(prefix + "principal_components", columns.principal_components);
}

/// `descriptions` ends with that of the stage.
void add_stage(const store::Document& document, std::span<const chain::Description> descriptions,
               Report& report) {
    const Record& stage = document.stages[descriptions.size() - 1];
    const chain::Description& description = descriptions.back();
    const bool last = descriptions.size() == document.stages.size();
    const std::string prefix = last ? "" : fmt::format("model/{}/", descriptions.size() - 1);
    const auto add_attributes = [&](Section section) {
        for (const auto& entry : stage.values) {
            if (section_of(entry.first) != section) continue;
            const auto* number = std::get_if<double>(&entry.second);
            if (number && section == Section::settings) {
                report.add(prefix + entry.first, ExactNumber{*number});
            } else {
                std::visit([&](const auto& value) { report.add(prefix + entry.first, value); },
                           entry.second);
            }
        }
    };
    report.add(prefix + "kind", stage.text("kind"));
    const Schema schema = Schema::load(stage);
    if (schema.width() > 0) report.add(prefix + "input_columns", schema.width());
    if (!are_unnamed(schema.columns)) report.add(prefix + "input_names", schema.columns);
    add_column_treatment(description.columns, prefix, report);
    add_attributes(Section::model);
    if (last) add_clusters(document, descriptions, report);
    const auto& clusters = description.clusters;
    if (clusters && !clusters->labels.empty()) report.add(prefix + "classes", clusters->labels);
    if (clusters && !clusters->over_embedding)
        add_components(clusters->mixture, schema, prefix, report);
    add_candidates(description, prefix, report);
    add_levels(description, prefix, report);
    add_attributes(Section::fit);
    if (clusters && (clusters->gaussian || !clusters->over_embedding))
        report.add(prefix + "weights", clusters->mixture.weights);
    if (!description.kl_per_unit.empty())
        report.add(prefix + "kl_per_unit", description.kl_per_unit);
    add_attributes(Section::settings);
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
    std::vector<chain::Description> descriptions;
    for (const Record& stage : document.stages) {
        descriptions.push_back(chain::describe_stage(stage));
        add_stage(document, descriptions, report);
    }
    for (std::size_t i = 0; i < document.history.size(); ++i)
        report.add(fmt::format("history/{}", i), document.history[i]);
    return report;
}

}  // namespace latent
