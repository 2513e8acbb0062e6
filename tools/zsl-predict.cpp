#include "cli/apply.hpp"
#include "cli/runtime/main.hpp"
#include "formats/read/read.hpp"
#include "zsl/predict_options.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string input;
    std::string model = "-";
    std::string attributes;
    zsl::PredictOptions predict_options;
    chain::ResultOptions results;
};

cli::Tool declare(Arguments& args) {
    return cli::Tool("zsl-predict", "classify rows, also into classes that had no training rows")
        .input(args.input)
        .output(store::Content::binary)
        .file("model,m MODEL", args.model,
              "the model; whichever of MODEL and INPUT is not named comes from standard input")
        .option("candidates", args.predict_options.candidates,
                "the classes that a row may be given")
        .option("top N", args.predict_options.top, "give each row its N likeliest classes",
                cli::between(1, 1000))
        .flag("probabilities", args.results.probabilities,
              "also write each row's probability for every candidate")
        .file("attributes TABLE", args.attributes, "add the classes of this table, as unseen ones")
        .on_ranks()
        .paragraph(
            "Gives each row of INPUT the class whose Gaussian is nearest to the row's code, by a "
            "model of zsl-train(1). A row gets the same answer alone as in a crowd, and its label "
            "is never used.")
        .paragraph(
            "Left to themselves, seen classes would win nearly every row. So the unseen ones get "
            "the allowance that worked best on classes held out in training, and probabilities are "
            "softened as they had to be there. If you know that the rows are of unseen classes, "
            "`--candidates unseen` is far more accurate.")
        .paragraph(
            "A class that is added with `--attributes` is treated as if it had been in the table "
            "in training, except that no unlabelled rows have shaped it. The table must have the "
            "same columns. It may repeat classes of the model, with the same attributes.")
        .reads(
            "MODEL is the output of zsl-train(1), or of this tool. INPUT is a table whose columns "
            "are matched as by latent-apply(1).")
        .writes(
            "A latent-h5(5) file with the input's annotations, the embedding, and in `/rows` the "
            "name of the class as `prediction`, its probability as `confidence`, `elbo` and "
            "`anomaly`. Further answers are `prediction_2`, `confidence_2` and so on. The columns "
            "of `/probabilities` are the candidates in the order of the table; latent-export(1) "
            "names them.")
        .writes(
            "The file holds the model too, with any added classes. It remembers `--candidates` and "
            "`--top`, for latent-score(1) and latent-apply(1). The rows can be computed from the "
            "embedding and the model, so the file is as private as INPUT.")
        .example("zsl-predict -m zsl.h5 test.h5 | latent-score",
                 "Classify rows of seen and unseen classes, and score both kinds.")
        .example(
            "zsl-predict -m zsl.h5 --candidates unseen --top 2 test.h5 |\n    latent-export "
            "--array rows",
            "List the two likeliest unseen classes for each row.")
        .example("zsl-predict -m zsl.h5 --attributes more.csv test.h5 -o predictions.h5",
                 "Look for classes that were described after training.")
        .reference(
            "W.-L. Chao, S. Changpinyo, B. Gong and F. Sha, An empirical study and analysis of "
            "generalized zero-shot learning for object recognition in the wild, ECCV 2016.")
        .see_also({"latent-apply", "latent-export", "latent-score", "zsl-train"});
}

void run(Arguments& args, const cli::Context& context) {
    auto model = context.read(args.model);
    if (chain::Chain::of(model).classes().empty())
        throw Error("{} ends in a {}, not in a model of zsl-train; use latent-apply", model.name,
                    model.stages.back().text("kind"));
    Record& stage = model.stages.back();
    auto prior = zsl::Prior::load(stage);
    if (!args.attributes.empty()) {
        const Index before = prior.classes.size();
        prior.add_classes(formats::read_class_table(args.attributes, context.progress));
        context.progress.note(
            fmt::format("adding {}", counted(prior.classes.size() - before, "class")));
        prior.warn_of_duplicates(context.progress);
        prior.save(stage);
    }
    args.predict_options.save(stage, prior);
    cli::apply_model(model, args.input, args.results, context);
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
