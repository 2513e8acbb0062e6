#include "cli/runtime/main.hpp"
#include "plot/columns.hpp"
#include "plot/draw/render.hpp"
#include "plot/input.hpp"
#include "plot/kinds/kinds.hpp"
#include "plot/style_options.hpp"
#include "store/io/input.hpp"
#include "store/io/output_name.hpp"
#include "store/layout.hpp"

namespace {

using namespace latent;

enum class Format { png, svg, pdf, h5 };
Strings names(Format /*tag*/) {
    return {"png", "svg", "pdf", "h5"};
}

struct Arguments {
    std::string kind;
    Strings inputs;
    std::string model;
    std::string by;
    std::string split_by;
    plot::LayoutOptions layout;
    std::string column;
    std::optional<Index> rows;
    bool reconstruct = false;
    Strings terms;
    std::optional<gmm::Criterion> criterion;
    std::string truth = "label";
    std::string predicted;
    plot::StyleOptions look;
    plot::Style style;  ///< from `look`
    std::optional<Format> format;
};

void check(Arguments& args, cli::Given& given) {
    const std::map<std::string, Strings> kinds_for{{"model", {"scatter", "density", "images"}},
                                                   {"by", {"scatter", "images"}},
                                                   {"split-by", {"scatter"}},
                                                   {"layout", {"scatter"}},
                                                   {"seed", {"scatter"}},
                                                   {"columns", {"scatter"}},
                                                   {"column", {"density"}},
                                                   {"rows", {"images", "profile"}},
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
    if (args.kind == "images" || args.kind == "confusion" || args.kind == "profile")
        given.refuse({"xlim", "xscale", "ylim", "yscale"},
                     fmt::format("to {}, which has no axis of numbers", args.kind));
    if (args.kind == "terms")
        given.refuse({"ylim", "yscale"}, "to terms, whose vertical axis has names");
    if (args.kind == "terms" && args.look.x.scale == plot::Scale::log)
        throw UsageError("a log scale cannot apply to terms, whose bars start at 0; use arcsinh");
    if (args.look.x.scale != plot::Scale::arcsinh && args.look.y.scale != plot::Scale::arcsinh)
        given.refuse({"cofactor"}, "unless --xscale or --yscale is arcsinh");
    if (given("columns"))
        given.refuse({"layout", "seed"}, "with --columns, which are drawn as they are");
    if (args.layout.layout == plot::Layout::pca) given.refuse({"seed"}, "with --layout pca");
    args.layout.anew = given("seed");
    if (given("columns") && args.layout.columns.size() < 2)
        throw UsageError("--columns takes two names, as in X,Y");
    if (args.inputs.size() > 1 && args.kind != "trace" && args.kind != "terms")
        throw UsageError("{} takes one INPUT; only trace and terms compare several", args.kind);
    if (given("model") && args.inputs[0] == "-" && !store::standard_input_is_redirected())
        args.inputs[0] = std::exchange(args.model, "");
}

/// The checks that depend on the output.
void check_format(Arguments& args, cli::Given& given) {
    if (args.format == Format::h5) {
        if (args.kind != "scatter" || args.layout.layout == plot::Layout::pca)
            throw UsageError(
                "HDF5 output keeps the coordinates of scatter --layout umap; a picture is .png, "
                ".svg or .pdf");
        given.refuse({"by", "split-by", "columns", "title", "size", "xlim", "ylim", "xscale",
                      "yscale", "legend"},
                     "to HDF5 output; draw that file with a second latent-plot scatter");
    }
    args.style = args.look.style(args.format == Format::png);
}

cli::Tool declare(Arguments& args) {
    return cli::Tool("latent-plot", "draw a file")
        .command(args.kind, {"scatter", "density", "images", "trace", "criteria", "terms",
                             "confusion", "profile"})
        .inputs(args.inputs)
        .output([&args](const std::string& path) {
            if (!args.format) args.format = store::format_by_extension<Format>(path);
            if (!args.format)
                throw UsageError(
                    "{} should end in .png, .svg or .pdf, or in .h5 to keep a UMAP; or choose with "
                    "--format",
                    path);
            store::require_matching_extension(path, name_of(*args.format));
            return store::Content::binary;
        })
        .file("model,m MODEL", args.model,
              "for scatter, density and images, the model to show with the rows")
        .option("by NAME", args.by, "colour or group by this annotation or column, or by `none`")
        .option("split-by NAME", args.split_by,
                "for scatter, a panel for each value of this annotation")
        .option("layout", args.layout.layout, "for scatter, how to show more than two columns")
        .seed(args.layout.seed)
        .option("columns X,Y", args.layout.columns,
                "for scatter, the two columns or annotations to draw")
        .option("column NAME", args.column,
                "for density, the column or annotation to draw; by default the first")
        .option("rows,n N", args.rows,
                "images to show, by default 10 a group, 100 ungrouped, or 20 reconstructed; for "
                "profile, the columns of each cluster",
                cli::between(1, 1000))
        .flag("reconstruct", args.reconstruct, "show each image above its reconstruction")
        .option("terms NAME,...", args.terms, "for trace and terms, those to draw")
        .option("criterion", args.criterion,
                "for criteria, the one to draw; by default that of the fit")
        .option("truth NAME", args.truth, "for confusion, the annotation with the true classes")
        .option("predicted NAME", args.predicted,
                "for confusion, the one with the results; by default as in latent-score(1)")
        .option("title TEXT", args.look.title, "a title above the picture")
        .option("size WxH", args.look.size,
                "the size of the whole picture, as in 6x4in, 89x70mm or 1200x800px")
        .option("xlim LOW,HIGH", args.look.x.limits,
                "the ends of the horizontal axis; either may be `auto`")
        .option("ylim LOW,HIGH", args.look.y.limits, "those of the vertical axis")
        .option("xscale", args.look.x.scale, "the scale of the horizontal axis")
        .option("yscale", args.look.y.scale, "that of the vertical axis")
        .option("cofactor C", args.look.cofactor, "for arcsinh(x / C): the axis is linear below C",
                cli::between(1e-100, 1e100))
        .option("legend NAME,...", args.look.legend,
                "names for the groups or inputs, in their order; or OLD=NEW for some")
        .option("format", args.format,
                "the file format; by default from the output's extension, or png")
        .check([&args](cli::Given& given) { check(args, given); });
}

/// The rows, with a model from -m or a pipe if there is one.
plot::PlotInput read_rows(const Arguments& args, const cli::Context& context) {
    const bool only_model = !args.model.empty() && args.model != "-" && args.inputs[0] == "-" &&
                            !plot::is_piped_in("the rows", args.model, context.progress);
    return {only_model ? args.model : args.inputs[0], only_model ? "" : args.model,
            context.progress};
}

plot::Drawing draw_rows(const Arguments& args, const cli::Context& context) {
    const plot::PlotInput source = read_rows(args, context);
    if (!source.model)
        context.given.refuse({"reconstruct"},
                             "unless INPUT holds the images and -m or a pipe gives the model");
    if (args.kind == "images" && args.by.empty() &&
        (args.reconstruct || source.implies_reconstructions()))
        return plot::reconstructions(source.rows, source.model.value().chain, args.rows,
                                     args.style);
    const auto input = source.with_results(context.progress);
    if (args.kind == "images")
        return plot::images(input, source.folder, args.by, args.rows, args.style, context.progress);
    if (args.kind == "density")
        return plot::density(input, plot::resolve_column(input, args.column), args.style,
                             context.progress);
    plot::LayoutOptions layout = args.layout;
    layout.columns = plot::resolve_column_pair(input, layout.columns);
    return plot::scatter(input, layout, args.by, args.split_by, args.style, context.progress);
}

plot::Drawing draw(const Arguments& args, const cli::Context& context) {
    if (args.kind == "profile")
        return plot::profile(plot::ProfileTable::read(args.inputs[0]), args.rows, args.style);
    if (args.kind == "criteria")
        return plot::criteria(context.read(args.inputs[0]), args.criterion, args.style,
                              context.progress);
    if (args.kind == "confusion") {
        const Strings aside{args.truth, args.predicted.empty() ? "prediction" : args.predicted};
        return plot::confusion(context.read(args.inputs[0], {.set_aside = aside}), args.truth,
                               args.predicted, args.style);
    }
    if (args.kind != "trace" && args.kind != "terms") return draw_rows(args, context);
    std::vector<store::Document> inputs;
    for (const auto& name : args.inputs) inputs.push_back(context.read(name));
    return args.kind == "trace" ? plot::trace(inputs, args.terms, args.style)
                                : plot::terms(inputs, args.terms, args.style);
}

void keep_umap(const Arguments& args, const cli::Context& context) {
    const auto input = read_rows(args, context).with_results(context.progress);
    auto kept = plot::with_umap(input, args.layout, context.progress);
    // By these, latent-export --into knows the user's rows.
    if (kept.data && kept.fingerprints.columns.empty())
        kept.fingerprints = {kept.data->schema.columns, fingerprints_of(kept.data->values)};
    context.record_history(kept);
    store::write_document(context.output, kept);
}

void run(Arguments& args, const cli::Context& context) {
    check_format(args, context.given);
    if (args.format == Format::h5) return keep_umap(args, context);
    const plot::Drawing drawing = draw(args, context);
    if (args.format == Format::svg) return context.output.write_text(as_svg(drawing));
    context.output.write_text(args.format == Format::pdf ? as_pdf(drawing, context.progress)
                                                         : as_png(drawing, context.progress));
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
