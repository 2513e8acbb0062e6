#include <set>

#include "math/random.hpp"
#include "neighbors/batch_mixing.hpp"
#include "preprocess/missing_values.hpp"
#include "report/scores.hpp"
#include "table/missing.hpp"
#include "table/views.hpp"

namespace latent {
namespace {

/// The search for neighbours is quadratic, and takes about a second for this many.
constexpr Index most_mixing_rows = 20'000;

/// An annotation may have its missing values as they were typed, such as NA.
Rows marked_entry(const store::Document& document, const std::string& name,
                  std::string_view option) {
    const MissingValues missing{.except = MissingValues::load(document.import_options).except};
    return missing.marked(find_entry(document, name, option));
}

/// The rows that have a code and a batch, and also a label unless `labels` is null.
RowSet rows_with_values(const Rows& embedding, const Rows& batches, const Rows& labels) {
    std::vector<bool> complete = nonempty_rows(embedding_table(embedding), false);
    for (const Rows& entry : {batches, labels}) {
        if (!entry) continue;
        for_each_name(*entry, [&](Index row, const std::string& name) {
            if (name.empty()) complete[row] = false;
        });
    }
    return RowSet(std::move(complete));
}

}  // namespace

Report report_batch_mixing(const store::Document& document, const std::string& batch,
                           const std::string& truth, Progress& progress) {
    if (!document.embedding) {
        throw Error(
            "{} has no embedding for --batch to score; make one with vae-train, or read one with "
            "latent-import --embedding",
            document.name);
    }
    const Rows batch_entry = marked_entry(document, batch, "--batch");
    const Rows label_entry = truth.empty() ? nullptr : marked_entry(document, truth, "--truth");
    const RowSet complete = within(document.name, [&] {
        return rows_with_values(document.embedding, batch_entry, label_entry);
    });
    if (complete.size() <= neighbors::mixing_neighbours) {
        throw Error("{} has {} with a value for {}{}, and --batch needs more than {}",
                    document.name, counted(complete.size(), "row"), in_quotes(batch),
                    label_entry ? " and " + in_quotes(truth) : "", neighbors::mixing_neighbours);
    }
    const auto rows =
        complete.at(Random(0, "batch mixing").subset(complete.size(), most_mixing_rows));
    const Strings batches = as_names(*with_rows(batch_entry, rows));
    const Strings classes =
        label_entry ? as_names(*with_rows(label_entry, rows)) : Strings(rows.size());
    const Index batch_count = std::ssize(std::set(batches.begin(), batches.end()));
    if (batch_count == 1) {
        throw Error("{}: the rows to score have only one batch, {}; choose another entry than {}",
                    document.name, in_quotes(batches[0]), in_quotes(batch));
    }
    within(document.name,
           [&] { require_finite(embedding_table(with_rows(document.embedding, rows))); });

    const Index missing = document.row_count() - complete.size();
    progress.note(fmt::format(
        "measuring the mixing of {} {} on {}{}{}", batch,
        label_entry ? "within each " + truth : "without labels",
        std::ssize(rows) < complete.size() ? fmt::format("a sample of {} of ", rows.size()) : "",
        counted(complete.size(), "row"),
        missing > 0 ? fmt::format("; {} more lack a value", missing) : ""));
    Matrix<float> points(std::ssize(rows), document.embedding->columns());
    gathered(*document.embedding, rows).read(0, points.view());
    const auto mixing = neighbors::batch_mixing(points, batches, classes);
    if (mixing.expected == 0) {
        throw Error(
            "{}: no class of {} is in more than one batch of {}, so no mixing is expected; choose "
            "other classes with --truth",
            document.name, in_quotes(truth), in_quotes(batch));
    }
    Report report;
    report.add("batch_mixing", mixing.observed / mixing.expected);
    if (label_entry) report.add("label_purity", mixing.label_purity);
    report.add("batches", batch_count);
    report.add("mixing_rows", std::ssize(rows));
    return report;
}

}  // namespace latent
