#include "cli/runtime/main.hpp"
#include "plot/canvas.hpp"
#include "plot/kinds.hpp"
#include "plot/subject.hpp"
#include "store/io/input.hpp"
#include "store/io/output_name.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string kind;
    Strings inputs;
    std::string model;
    std::string by;
    Strings columns;
    std::string column;
    std::optional<Index> rows;
    bool reconstruct = false;
    Strings terms;
    std::optional<gmm::Criterion> criterion;
    std::string truth = "label";
    std::string predicted;
    std::optional<plot::Format> format;
};

void check(Arguments& args, cli::Given& given) {
    const std::map<std::string, Strings> kinds_for{{"model", {"scatter", "density", "images"}},
                                                   {"by", {"scatter", "images"}},
                                                   {"columns", {"scatter"}},
                                                   {"column", {"density"}},
                                                   {"rows", {"images"}},
                                                   {"reconstruct", {"images"}},
                                                   {"terms", {"trace", "terms"}},
                                                   {"criterion", {"criteria"}},
                                                   {"truth", {"confusion"}},
                                                   {"predicted", {"confusion"}}};
    for (const auto& [option, kinds] : kinds_for) {
        if (!position(kinds, args.kind))
            given.refuse({option}, fmt::format("to {}, only to {}", args.kind, join(kinds, ", ")));
    }
    if (args.reconstruct) given.refuse({"by"}, "with --reconstruct");
    if (given("columns") && args.columns.size() < 2)
        throw UsageError("--columns takes two names, as in X,Y");
    if (args.inputs.size() > 1 && args.kind != "trace" && args.kind != "terms")
        throw UsageError("{} takes one INPUT; only trace and terms compare several", args.kind);
    if (given("model") && args.inputs[0] == "-" && !store::standard_input_is_fed())
        args.inputs[0] = std::exchange(args.model, "");
}

cli::Tool declare(Arguments& args) {
    return cli::Tool("latent-plot", "draw a file")
        .command(args.kind,
                 {"scatter", "density", "images", "trace", "criteria", "terms", "confusion"},
                 args.inputs)
        .output([&args](const std::string& path) {
            if (!args.format) args.format = store::format_by_extension<plot::Format>(path);
            if (!args.format)
                throw UsageError("{} should end in .png, .svg or .pdf; or choose with --format",
                                 path);
            store::require_name_suits(path, name_of(*args.format));
            return store::Content::binary;
        })
        .file("model,m MODEL", args.model,
              "for scatter, density and images, the model to show with the rows of INPUT; "
              "whichever of the two is needed and not named comes from standard input")
        .option("by NAME", args.by,
                "colour the points, or group the images, by this annotation or column, or by "
                "`none`; by default the clusters or predictions, or else the labels")
        .option("columns X,Y", args.columns, "for scatter, the two columns or annotations to draw")
        .option("column NAME", args.column,
                "for density, the column or annotation to draw; by default the first")
        .option("rows,n N", args.rows,
                "how many images to show; by default 10 of each group, 100 without groups, or 20 "
                "with their reconstructions",
                cli::between(1, 1000))
        .flag("reconstruct", args.reconstruct, "show each image above its reconstruction")
        .option("terms NAME,...", args.terms, "for trace and terms, those to draw")
        .option("criterion", args.criterion,
                "for criteria, the one to draw; by default the one that chose")
        .option("truth NAME", args.truth,
                "for confusion, the annotation that holds the true classes")
        .option("predicted NAME", args.predicted,
                "for confusion, the one that holds the results; by default as in latent-score(1)")
        .option("format", args.format,
                "the kind of file to write; by default as the output's extension says, and png if "
                "it has none")
        .check([&args](cli::Given& given) { check(args, given); })
        .paragraph(
            "Draws a picture as PNG, SVG or PDF. KIND is `scatter`, `density`, `images`, `trace`, "
            "`criteria`, `terms` or `confusion`.")
        .paragraph(
            "`scatter`: A point for each row of the embedding, or of the data if there is none. "
            "More than two columns are shown by their first two principal components, which are "
            "found from up to 20,000 rows. Columns of a table whose deviations differ more than "
            "tenfold are standardised for that. Each component of a mixture is projected in the "
            "same way, and drawn as the ellipse that holds 95% of it; `FILE:embedding` draws a "
            "file without them. The axes follow the rows, and an ellipse that reaches far beyond "
            "them is cut off. Rows with gaps are left out.")
        .paragraph(
            "`--columns` and `--column` take names, which may hold commas, or numbers. These count "
            "the columns of the data, or else of the embedding, from 1, or back from -1; "
            "annotations are not counted. In a file without a header, 3 is V3.")
        .paragraph(
            "`density`: The histogram of one column. A mixture adds a curve for each component, "
            "times its weight, and their sum. Gaps are left out. So are far values, up to 1% or a "
            "single one at each end, if they would squeeze the rest into a third of the axis; the "
            "picture then says how many.")
        .paragraph(
            "`images`: The first rows as images, in a line for each cluster or other group, up to "
            "60. The output of `latent-sample --traverse` has a line for each latent variable. "
            "With a model that has neither clusters nor classes, or with the output of "
            "`latent-apply --reconstruct` as the model, each image stands above its "
            "reconstruction. Black is the least value shown and white the greatest; a gap is pink. "
            "Three channels are red, green and blue.")
        .paragraph(
            "`trace`: How the fit went: a panel for each term that a stage traced, except "
            "`reweighting` and any that is always 0, with a line for each INPUT. A dashed line "
            "marks the epoch that was kept, unless that is the last. latent-h5(5) lists the terms.")
        .paragraph(
            "`criteria`: BIC, ICL or AIC against the number of components, with a line for each "
            "covariance model that gmm-fit(1) tried and a ring about its choice. Where the best "
            "lie close together, a second panel enlarges them. Failed and degenerate fits are left "
            "out.")
        .paragraph(
            "`terms`: The terms of the ELBO with their standard errors, with a bar for each INPUT. "
            "These are what `elbo-decompose --format h5` writes. The ELBO, the parts of its KL, "
            "and any KL of single variables have a panel each.")
        .paragraph(
            "`confusion`: The rows for each pair of true class and result, but for those that "
            "`gmm-fit --known` pinned, shaded by their share of the class. The counts are written "
            "where they fit. Clusters are put in the order that matches the classes best.")
        .paragraph("# Colours")
        .paragraph(
            "Groups have ten colours that suit colour-blind readers, and seven shapes. Beyond ten "
            "groups, if they average 25 rows, a tag on each also gives its name or its number in "
            "the legend, which lists up to 60. A cluster has the same colour in every picture. "
            "Noise and missing values are grey. Small groups are drawn on top, so that large ones "
            "do not hide them. If there are neither results nor labels, the first annotation of "
            "text that makes up to ten groups is used.")
        .paragraph(
            "Numbers have a continuous scale from their 1st to their 99th percentile, unless they "
            "are clusters, whole labels, or an annotation of whole numbers with up to 20 values. A "
            "column of the data always has the scale.")
        .reads(
            "INPUT is a latent-h5(5) file, or a table in any format that latent-import(1) reads. A "
            "file that holds a model is drawn by itself, unless you name another with `-m`; `-m -` "
            "names standard input.")
        .reads(
            "The output of gmm-fit(1) holds no data, so a picture of its clusters also needs the "
            "rows. If INPUT holds no model and standard input is a pipe, a socket or a file, "
            "`scatter`, `density` and `images` read the model from there. An empty input is no "
            "model, and a message says so if they have to wait. In a script whose standard input "
            "is meant for something else, add `< /dev/null`. The model is run on the rows as by "
            "latent-apply(1), so they need not be those that it was fitted to.")
        .reads(
            "To draw rows that are chosen by their results, send the output of `latent-apply "
            "--with-data` through latent-select(1), and name no INPUT. A selection is refused as "
            "the model for other rows.")
        .writes(
            "A picture that is cut to fit, with type of about 8 points. A PNG file has 4 pixels to "
            "the point, which is 288 to the inch. In SVG and PDF, lines and text stay what they "
            "are, but more than 5,000 points become one bitmap of that resolution. No file holds a "
            "date.")
        .writes(
            "A long name loses its middle. The font is DejaVu Sans; letters that it lacks, such as "
            "Chinese, come from any other that is installed, and in SVG from the reader's. Text is "
            "set from left to right, without joining its letters.")
        .example("gmm-fit -k 3 iris.csv | latent-plot scatter iris.csv -o iris.pdf",
                 "Draw clusters and their ellipses.")
        .example("vae-train iris.csv | latent-plot scatter --by Species -o embedding.svg",
                 "Draw an embedding, coloured by an annotation.")
        .example(
            "gmm-fit -k 1..5 faithful.csv -o geyser.h5\nlatent-plot criteria geyser.h5 -o "
            "bic.pdf\nlatent-plot density --column waiting -m geyser.h5 faithful.csv -o "
            "waiting.pdf",
            "See how many groups there are, and how well they fit a column.")
        .example(
            "vade-cluster -k 4 images.h5 -o vade.h5\nlatent-sample -m vade.h5 --cluster 3 -n 64 | "
            "latent-plot images -o cluster3.png\nlatent-sample -m vade.h5 --traverse | latent-plot "
            "images -o units.png\nlatent-plot images --reconstruct -m vade.h5 images.h5 -o "
            "redrawn.png\nlatent-plot confusion vade.h5 -o confusion.pdf",
            "Look into a model of images.")
        .example(
            "latent-apply -m vade.h5 --with-data images.h5 | latent-select --where 'anomaly>0.9' | "
            "latent-plot images -o unusual.png",
            "Show the images that it finds most unusual.")
        .example(
            "for name in elbo tcvae; do\n    vae-train --objective $name iris.csv -o $name.h5\n    "
            "elbo-decompose -m $name.h5 iris.csv -o $name-terms.h5\ndone\nlatent-plot trace "
            "elbo.h5 tcvae.h5 -o trace.pdf\nlatent-plot terms elbo-terms.h5 tcvae-terms.h5 -o "
            "terms.pdf",
            "Compare two runs.")
        .reference("M. Okabe and K. Ito, Color Universal Design, 2008.")
        .see_also({"elbo-decompose", "gmm-fit", "latent-apply", "latent-sample", "latent-score",
                   "latent-select"});
}

/// The kinds that show rows, with a model from -m or a pipe if there is one.
plot::Drawing draw_rows(const Arguments& args, const cli::Context& context) {
    const bool only_model = !args.model.empty() && args.model != "-" && args.inputs[0] == "-" &&
                            !plot::is_piped_in("the rows", args.model, context.progress);
    const plot::Subject subject(only_model ? args.model : args.inputs[0],
                                only_model ? "" : args.model, context.progress);
    if (!subject.model)
        context.given.refuse({"reconstruct"},
                             "unless INPUT holds the images and -m or a pipe gives the model");
    if (args.kind == "images" && args.by.empty() &&
        (args.reconstruct || subject.suits_reconstructions()))
        return plot::reconstructions(subject.input, subject.model.value().whole, args.rows);
    const auto input = subject.with_results(context.progress);
    if (args.kind == "images") return plot::images(input, args.by, args.rows, context.progress);
    if (args.kind == "density")
        return plot::density(input, plot::column_meant(input, args.column), context.progress);
    return plot::scatter(input, plot::two_columns(input, args.columns), args.by, context.progress);
}

plot::Drawing draw(const Arguments& args, const cli::Context& context) {
    if (args.kind == "criteria")
        return plot::criteria(context.read(args.inputs[0]), args.criterion, context.progress);
    if (args.kind == "confusion") {
        const Strings aside{args.truth, args.predicted.empty() ? "prediction" : args.predicted};
        return plot::confusion(context.read(args.inputs[0], {.set_aside = aside}), args.truth,
                               args.predicted);
    }
    if (args.kind != "trace" && args.kind != "terms") return draw_rows(args, context);
    std::vector<store::Document> inputs;
    for (const auto& name : args.inputs) inputs.push_back(context.read(name));
    return args.kind == "trace" ? plot::trace(inputs, args.terms) : plot::terms(inputs, args.terms);
}

void run(Arguments& args, const cli::Context& context) {
    context.output.write_text(render(draw(args, context), args.format.value(), context.progress));
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
