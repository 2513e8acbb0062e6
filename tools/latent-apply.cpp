#include "cli/apply.hpp"
#include "cli/runtime/main.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string input;
    std::string model = "-";
    chain::ResultOptions results;
};

cli::Tool declare(Arguments& args) {
    return cli::Tool("latent-apply", "run a model on new rows")
        .input(args.input)
        .output(store::Content::binary)
        .file("model,m MODEL", args.model, "the model; by default it comes from standard input")
        .flag("probabilities", args.results.probabilities,
              "also write each row's probability for every cluster or class")
        .flag("reconstruct", args.results.reconstruct,
              "also write each row as the model reconstructs it")
        .flag("impute", args.results.impute, "also write the rows, with missing values imputed")
        .repeated("at NAME=VALUE", args.results.at,
                  "reconstruct at this value of a covariate; may be repeated")
        .flag("with-data", args.results.with_data, "also write the rows as they are")
        .on_ranks()
        .check([](cli::Given& given) {
            if (!given("reconstruct")) given.refuse({"at"}, "without --reconstruct");
            if (given("with-data"))
                given.refuse({"reconstruct", "impute"}, "with --with-data, as both write /data");
            if (given("impute"))
                given.refuse({"reconstruct"}, "with --impute, as both write /data");
        });
}

void run(Arguments& args, const cli::Context& context) {
    const auto model = context.read(args.model);
    const auto stages = chain::Chain::of(model);
    if (!stages.assigns()) context.given.refuse({"probabilities"}, "to a model without clusters");
    cli::apply_model(model, args.input, args.results, context);
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
