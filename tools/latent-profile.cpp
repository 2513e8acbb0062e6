#include "cli/runtime/main.hpp"
#include "cli/table_with_results.hpp"
#include "profile/output.hpp"
#include "report/scores.hpp"
#include "store/io/output_name.hpp"
#include "table/categories.hpp"

namespace {

using namespace latent;

enum class Answer { yes, no };
Strings names(Answer /*tag*/) {
    return {"yes", "no"};
}

struct Arguments {
    std::string input;
    std::string model;
    std::string by;
    std::string crosstab;
    std::optional<Answer> counts;
    profile::ProfileOptions profile;
    bool json = false;
};

cli::Tool declare(Arguments& args) {
    return cli::Tool("latent-profile", "say what sets each cluster apart")
        .input(args.input)
        .output([&args](const std::string& path) {
            store::require_matching_extension(path, args.json ? "json" : "tsv");
            return store::Content::text;
        })
        .file("model,m MODEL", args.model,
              "the results or a model; by default they come from a pipe, if there is one")
        .option("by NAME", args.by,
                "group by this annotation or column; by default the clusters or predictions")
        .option("top N", args.profile.top, "keep the N most telling columns of each cluster",
                cli::at_least(1))
        .option("counts", args.counts, "whether the values are counts, to scale by library size")
        .option("crosstab NAME", args.crosstab,
                "only count the rows of each cluster for each value of this annotation")
        .flag("json", args.json, "write JSON")
        .check([](cli::Given& given) {
            if (given("crosstab")) given.refuse({"top", "counts"}, "with --crosstab");
        });
}

/// Results keep the annotations of their table, but not its numbers.
void require_data(const store::Document& table, Progress& progress) {
    if (table.data || numeric_columns(table.model_schema()).empty()) return;
    const std::string problem =
        table.name + " holds results, but not the table that they came from; name that as INPUT";
    if (!table.embedding) throw Error("{}", problem);
    progress.warn(problem + " to describe its columns in place of the embedding");
}

void run(Arguments& args, const cli::Context& context) {
    Strings groups{args.by, args.crosstab};
    std::erase(groups, "");
    const auto table = read_with_results(args.input, args.model, groups, context);
    if (args.by.empty()) {
        args.by = default_result(table);
        if (!table.find_column(args.by))
            throw Error("{} has no clusters; pipe in results, or choose groups with --by NAME",
                        table.name);
    }
    const char separator = store::extension_of(context.output.name()) == ".csv" ? ',' : '\t';
    if (!args.crosstab.empty()) {
        const auto rows = profile::crosstab(table, args.by, args.crosstab, context.progress);
        return context.output.write_text(args.json ? table_json(rows)
                                                   : table_lines(rows, separator));
    }
    require_data(table, context.progress);
    if (args.counts) args.profile.counts = args.counts == Answer::yes;
    const auto profile = profile_groups(table, args.by, args.profile, context.progress);
    context.output.write_bytes([&](store::Sink put) {
        args.json ? write_json(profile, put) : write_table(profile, separator, put);
    });
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
