#include "cli/runtime/main.hpp"
#include "formats/read/read.hpp"
#include "select/select.hpp"
#include "store/layout.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string input;
    std::string classes;
    Strings where;
    std::string range;
    store::Selection selection;
};

void check(Arguments& args, cli::Given& given) {
    store::Selection& selection = args.selection;
    const Strings choosers{"classes", "where", "range", "fraction", "per-class"};
    if (std::ranges::none_of(choosers, given))
        throw UsageError("say which rows to keep, with --{}", join(choosers, ", --"));
    for (const auto& text : args.where) selection.conditions.push_back(Condition::parse(text));
    for (const auto& text : given("range") ? split(args.range, ',') : Strings())
        selection.ranges.push_back(store::RowRange::parse(text));
    if (!given("fraction")) given.refuse({"group"}, "without --fraction");
    if (given("per-class"))
        given.refuse({"group"}, "with --per-class, which would split the groups");
    if (!given("fraction") && !given("per-class"))
        given.refuse({"seed"}, "without --fraction or --per-class");
}

cli::Tool declare(Arguments& args) {
    return cli::Tool("latent-select", "keep some rows; split training rows from test rows")
        .input(args.input)
        .output(store::Content::binary)
        .file("classes FILE", args.classes,
              "keep the rows whose label is listed in this file, one to a line")
        .repeated(
            "where CONDITION", args.where,
            "keep the rows that meet a condition, such as `label=cat` or `total>=500`; may be "
            "repeated")
        .option("range FIRST..LAST", args.range,
                "keep these rows, counted from 1, as in `1..10,25,90..`")
        .if_given("fraction X", args.selection.fraction,
                  "keep this fraction of the rows, chosen at random", cli::between(0, 1))
        .option("group NAME", args.selection.group,
                "with `--fraction`, keep together the rows that share a value of NAME")
        .if_given("per-class N", args.selection.per_class,
                  "keep this many rows of each label, chosen at random", cli::at_least(1))
        .flag("invert", args.selection.invert,
              "keep exactly the rows that the other options would drop")
        .seed(args.selection.seed)
        .check([&args](cli::Given& given) { check(args, given); });
}

void run(Arguments& args, const cli::Context& context) {
    if (!args.classes.empty())
        args.selection.classes = as_names(*formats::read_list(args.classes, "label", {}, "UTF-8"));
    auto input = context.read(args.input);
    const auto rows =
        within(input.name, [&] { return choose_rows(input, args.selection, context.progress); });
    const std::string all = counted(input.row_count(), "row");
    if (rows.size() == 0) throw Error("{}: of its {}, none is selected", input.name, all);
    context.progress.note(
        fmt::format("{}: keeping {} of {}", input.name, counted(rows.size(), "row"), all));
    context.record_history(input);
    write_document(context.output, with_rows(input, rows));
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
