#include "cli/runtime/main.hpp"
#include "cli/reports.hpp"
#include "report/contents.hpp"

namespace {

using namespace latent;

using Arguments = cli::ReportOptions;

cli::Tool declare(Arguments& args) {
    auto tool =
        cli::Tool("latent-info", "say what a file holds and how it was made")
            .output(store::Content::text)
            .paragraph(
                "Describes a file: its data and annotations, the stages of its model, and the "
                "commands that made it. On any other table it shows how the tools would read it.")
            .reads("A latent-h5(5) file, or anything else that latent-import(1) reads.")
            .writes(
                "Lines of key, tab and value; the items of a list are joined with commas. A key is "
                "left out if the file has nothing for it.")
            .writes("`rows`: The number of rows.")
            .writes("`columns, type, gaps, image_shape, column_names`: The data.")
            .writes("`annotations`: The entries of `/rows`.")
            .writes("`embedding, probabilities`: The widths of those arrays.")
            .writes(
                "`stages`: The kinds of the model's stages. The keys of the last stage follow as "
                "they are, and those of earlier ones after `model/0/`, `model/1/` and so on.")
            .writes(
                "`kind, input_columns, input_names, settings/...`: Any stage: what it works on, "
                "and the options that it was fitted with.")
            .writes(
                "`log_likelihood, bic, converged, weights, ...`: A mixture. A lower BIC is better, "
                "and `converged` is 0 or 1.")
            .writes(
                "`sizes, noise/size, classes`: Any model with clusters: the rows of the file in "
                "each, whatever "
                "their weights, or in a file without rows those expected among the training rows; "
                "and the labels that components stand for.")
            .writes(
                "`high_columns/0, high_columns/1, ...`: For each cluster, up to five columns of "
                "the data in which its centre is highest above the weighted mean of the other "
                "centres, the highest first. For a mixture alone, the unit is the pooled deviation "
                "within the components. With a VAE, the centres are decoded and then scaled as the "
                "encoder's input is, so counts compare by their logarithms. Less than a tenth of a "
                "unit does not count, and images have no such lines.")
            .writes(
                "`mean/COLUMN, deviation/COLUMN`: An item for each component; rounded, except in "
                "JSON. Of a wider table only the 50 columns that best tell the components apart "
                "are shown, and `columns_shown` says so.")
            .writes(
                "`candidates/best, candidates/components, candidates/bic/MODEL`: If the mixture "
                "was chosen: the best three, the values of K, and the criterion (bic, icl or aic) "
                "for each. An item is `degenerate`, or `-` if it was not fitted; in JSON both are "
                "null.")
            .writes(
                "`elbo, kl, active_units, kl_per_unit, ...`: A VAE, in nats per row. latent-h5(5) "
                "explains every attribute of a stage.")
            .writes(
                "`history/0, history/1, ...`: The commands that led to the file, with every option "
                "that was chosen for them.")
            .example("latent-info iris.csv", "See which columns would be used.")
            .example("gmm-fit -k 1..4 iris.csv | latent-info | grep ^candidates",
                     "Compare numbers of components.")
            .example(
                "for k in 2 3; do gmm-fit -k $k iris.csv -o fit$k.h5; done\nlatent-info fit2.h5 "
                "fit3.h5",
                "Put two fits side by side.")
            .see_also({"latent-export", "latent-score"});
    return with_reports(tool, args);
}

void run(Arguments& args, const cli::Context& context) {
    write_reports(args, context, [&](const std::string& input) {
        const auto document = context.read(input);
        return cli::Finding{within(document.name, [&] { return report_contents(document); }),
                            document.history};
    });
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
