#include "report/scores.hpp"

#include <set>

#include "chain/stages/stage.hpp"
#include "metrics/classification.hpp"
#include "metrics/clustering.hpp"
#include "select/select.hpp"

namespace latent {
namespace {

using ZeroShot = chain::Description::ZeroShot;

/// That of the stage that made /rows/prediction, if the file has it.
std::optional<ZeroShot> latest_zero_shot(const store::Document& document) {
    for (Index i = std::ssize(document.stages) - 1; i >= 0; --i) {
        if (auto setting = chain::describe_stage(document.stages[i]).zero_shot) return setting;
    }
    return {};
}

/// With --reject, the right answer for a row of no candidate is to reject it.
Strings right_answers(Strings truth, const std::optional<ZeroShot>& setting) {
    if (!setting || setting->rejected_class.empty()) return truth;
    const std::set candidates(setting->candidate_classes.begin(), setting->candidate_classes.end());
    for (std::string& name : truth) {
        if (!name.empty() && !candidates.contains(name)) name = setting->rejected_class;
    }
    return truth;
}

/// By class: the result that counts as correct for it.
using Matching = std::map<std::string, std::string>;

/// A class that is left without a cluster, or shares no row with its own, has an empty name.
Matching matched_clusters(const metrics::Contingency& table) {
    Matching matching;
    for (const auto& name : table.classes) matching[name] = "";
    for (const auto& [i, j] : match_clusters(table)) {
        if (table.counts(i, j) > 0) matching[table.classes[i]] = table.clusters[j];
    }
    return matching;
}

void add_macro_f1(const metrics::Confusion& table, const Matching& matching, Report& report) {
    double sum = 0;
    for (const auto& [name, result] : matching) sum += table.f1_of(name, result);
    report.add("macro_f1", sum / static_cast<double>(matching.size()));
}

void add_accuracies(const metrics::Confusion& table, const std::string& prefix, Report& report) {
    report.add(prefix + "accuracy", table.accuracy());
    report.add(prefix + "per_class_accuracy",
               table.per_class_accuracy([](const std::string&) { return true; }).value());
}

/// Top-k accuracy: a row is correct if its class is among its first `top` predictions.
void add_top_k(const store::Document& document, const Strings& truth, Strings predictions,
               Index top, Report& report) {
    for (Index rank = 2; rank <= top; ++rank) {
        const Rows entry = document.rows.find(fmt::format("prediction_{}", rank));
        if (!entry) return;
        const Strings next = as_names(*entry);
        for (std::size_t i = 0; i < next.size(); ++i) {
            if (next[i] == truth[i]) predictions[i] = next[i];
        }
    }
    if (top > 1) add_accuracies({truth, predictions}, fmt::format("top_{}_", top), report);
}

/// The metrics of generalised zero-shot learning.
void add_zero_shot(const metrics::Confusion& table, const ZeroShot& setting, Report& report,
                   Progress& progress) {
    const std::set seen_names(setting.seen_classes.begin(), setting.seen_classes.end());
    const auto seen = table.per_class_accuracy(
        [&](const std::string& name) { return seen_names.contains(name); });
    const auto unseen = table.per_class_accuracy([&](const std::string& name) {
        return !seen_names.contains(name) && name != setting.rejected_class;
    });
    if (seen && unseen) {
        report.add("seen_accuracy", *seen);
        report.add("unseen_accuracy", *unseen);
        report.add("harmonic_mean", metrics::harmonic_mean(*seen, *unseen));
    }
    const auto rejected = table.per_class_accuracy(
        [&](const std::string& name) { return name == setting.rejected_class; });
    if (rejected) report.add("unknown_accuracy", *rejected);
    const std::set candidates(setting.candidate_classes.begin(), setting.candidate_classes.end());
    report.add("candidate_classes", std::ssize(candidates));
    Strings excluded;
    for (const auto& row : table.cells) {
        if (!candidates.contains(row.first) && row.first != setting.rejected_class)
            excluded.push_back(in_quotes(row.first));
    }
    if (!excluded.empty())
        progress.warn(fmt::format(
            "the rows of {} count as wrong: they were not among the candidates", listed(excluded)));
}

void add_classes(const metrics::Confusion& table, const Matching& matching,
                 const ScoreOptions& options, Report& report) {
    if (!options.per_class && std::ssize(matching) > options.most_listed_classes) return;
    for (const auto& [name, result] : matching) {
        const std::string key = '/' + escape_slashes(name);
        report.add("class_f1" + key, table.f1_of(name, result));
        if (!options.per_class) continue;
        report.add("class_accuracy" + key, table.accuracy_of(name, result));
        report.add("class_rows" + key, table.rows_of(name));
        if (!is_prediction(options.predicted)) report.add("class_cluster" + key, result);
    }
}

void add_confusion(const metrics::Confusion& table, Report& report) {
    for (const auto& [name, results] : table.cells) {
        for (const auto& [result, count] : results)
            report.add("confusion/" + escape_slashes(name) + '/' + escape_slashes(result), count);
    }
}

}  // namespace

Rows find_entry(const store::Document& document, const std::string& name, std::string_view option) {
    if (Rows values = document.rows.find(name)) return values;
    const Strings present = document.rows.names();
    throw Error(
        "{} has no {} in /rows, {}{}", document.name, in_quotes(name),
        present.empty() ? "which is empty"
                        : fmt::format("only {}; choose with {}", listed(present), option),
        name == "label" ? "; labels from a file are attached with latent-import --labels" : "");
}

std::string default_result(const store::Document& document) {
    if (!document.rows.find("prediction")) return "cluster";
    const bool classified_last =
        !document.stages.empty() && chain::describe_stage(document.stages.back()).zero_shot;
    return classified_last || !document.rows.find("cluster") ? "prediction" : "cluster";
}

RowSet unpinned_rows(const store::Document& document, std::string predicted) {
    std::string flags = "cluster_pinned";
    for (const std::string older = "previous_"; predicted.starts_with(older);) {
        predicted.erase(0, older.size());
        flags.insert(0, older);
    }
    std::vector<bool> unpinned(document.row_count(), true);
    const Rows pinned = document.rows.find(flags);
    if (pinned && (predicted == "cluster" || predicted == "prediction"))
        for_each_name(*pinned, [&](Index row, const auto& flag) { unpinned[row] = flag != "1"; });
    return RowSet(std::move(unpinned));
}

bool is_prediction(const std::string& entry) {
    return lowercase(entry).find("prediction") != std::string::npos;
}

Report report_scores(const store::Document& all, const ScoreOptions& options, Progress& progress) {
    const RowSet unpinned = unpinned_rows(all, options.predicted);
    const Index pinned = all.row_count() - unpinned.size();
    const store::Document document = pinned > 0 ? with_rows(all, unpinned) : all;
    const Rows truth = find_entry(document, options.truth, "--truth");
    const Rows predicted = find_entry(document, options.predicted, "--predicted");
    const auto zero_shot =
        options.predicted == "prediction" ? latest_zero_shot(document) : std::nullopt;
    const Strings true_names = right_answers(as_names(*truth), zero_shot);
    const Strings predictions = as_names(*predicted);
    if (pinned > 0) {
        if (std::ranges::all_of(true_names, &std::string::empty)) {
            throw Error(
                "{}: every row with a {} was pinned by gmm-fit --known, so none can be scored; "
                "score other rows after latent-apply",
                all.name, options.truth);
        }
        progress.note(
            fmt::format("leaving out {} that gmm-fit --known pinned", counted(pinned, "row")));
    }
    const metrics::Confusion table(true_names, predictions);
    const Index missing = truth->rows() - table.rows;
    progress.note(fmt::format("comparing {} with {} on {}{}", options.predicted, options.truth,
                              counted(table.rows, "row"),
                              missing > 0 ? fmt::format("; {} more lack a value", missing) : ""));
    Report report;
    Matching matching;
    if (is_prediction(options.predicted)) {
        for (const auto& row : table.cells) matching[row.first] = row.first;
        if (zero_shot) report.add("candidates", zero_shot->candidate_set);
        add_accuracies(table, "", report);
        if (zero_shot) {
            add_top_k(document, true_names, predictions, zero_shot->top, report);
            add_zero_shot(table, *zero_shot, report, progress);
        }
    } else {
        const auto contingency = metrics::tabulate(true_names, predictions);
        matching = matched_clusters(contingency);
        report.add("cluster_accuracy", cluster_accuracy(contingency));
        report.add("nmi", normalised_mutual_information(contingency));
        report.add("ari", adjusted_rand_index(contingency));
    }
    add_macro_f1(table, matching, report);
    report.add("rows", table.rows);
    report.add("classes", std::ssize(table.cells));
    if (!is_prediction(options.predicted)) report.add("clusters", std::ssize(table.predicted_rows));
    if (pinned > 0) report.add("pinned_rows", pinned);
    add_classes(table, matching, options, report);
    if (options.confusion) add_confusion(table, report);
    return report;
}

}  // namespace latent
