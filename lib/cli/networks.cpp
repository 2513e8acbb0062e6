#include "cli/networks.hpp"

namespace latent::cli {
namespace {

std::string default_likelihoods() {
    std::string text;
    for (const vae::Family* family : vae::families()) {
        if (family->default_for)
            text += fmt::format("{} for {}, ", family->name, family->default_for);
    }
    return text + "else " + vae::families().back()->name;
}

}  // namespace

Tool with_network_options(Tool tool, vae::DesignOptions& design,
                          std::optional<Precision>& precision) {
    return tool
        .option("hidden N,N,...", design.hidden,
                "widths of the encoder's hidden layers, which the decoder mirrors; by default "
                "512,256, and down to 128,64 for a few rows",
                between(1, 1e6))
        .option("likelihood", design.likelihood,
                "the model of a row given its code; by default " + default_likelihoods())
        .option("variance", design.variance,
                "for gaussian, learn one variance for each column (the default), or let the "
                "decoder predict them for each row")
        .option("precision", precision,
                "what the factors of products and the moments of Adam are rounded to in training; "
                "by default bfloat16 where the processor has it (AVX512-BF16)");
}

void check_network_options(Given& given, const vae::DesignOptions& design,
                           std::optional<Precision> precision) {
    if (given("from")) given.refuse({"latent", "hidden", "likelihood", "variance"}, "with --from");
    if (design.likelihood && !family_named(*design.likelihood).has_variance)
        given.refuse({"variance"}, "to the likelihood " + name_of(*design.likelihood));
    check_precision(given, precision);
}

void check_precision(Given& given, std::optional<Precision> precision) {
    if (precision == Precision::bfloat16 && !has_bfloat16())
        given.refuse({"precision"}, "as bfloat16, which this processor lacks; use auto");
}

density::LatentSpec parse_latent_spec(std::string_view option, const std::string& text,
                                      bool bare_is_size) {
    try {
        return density::LatentSpec::parse(text, bare_is_size);
    } catch (const Error& error) {
        throw UsageError("--{} {} {}", option, in_quotes(text), error.what());
    }
}

Strings likelihood_manual() {
    Strings manual{"## Likelihoods"};
    for (const vae::Family* family : vae::families())
        manual.push_back(fmt::format("`{}`: {}", family->name, family->description));
    manual.push_back(
        fmt::format("`auto`: Takes {}. Each run prints its choice.", default_likelihoods()));
    for (const vae::Family* family : vae::families()) {
        if (family->rule) manual.emplace_back(family->rule);
    }
    manual.emplace_back(
        "A value that lies beyond the middle 98% of its column's distinct values by more than ten "
        "times their range is drawn in to that fence for training and embedding. The row's `elbo` "
        "uses the true value.");
    return manual;
}

}  // namespace latent::cli
